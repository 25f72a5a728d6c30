#pragma once

#include "evidence/spectrum/spectral_plan.h"

namespace gr::kernelsense {

enum class spill {
    none,
    one_side, //!< as a neighbour might cause
    plain,
};

/*!
 * \brief Whether the power in `cells` goes on past the edges of a template.
 *
 * `shape` is the template, about one where it is full. `base` is the noise's level in the
 * cells, and `within` is how far they stand above it inside the template.
 */
spill spill_of(const spectral_plan& plan, const floats& cells, const floats& shape, double base,
               double within);

} // namespace gr::kernelsense
