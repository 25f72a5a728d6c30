#pragma once

#include "evidence/spectrum/spectral_plan.h"

namespace gr::kernelsense {

/*!
 * \brief Whether a narrow match or a pilot is only one of many like peaks around it.
 *
 * The null law is that of smooth noise. A wide stranger with a comb or ripple of its own has a
 * peak wherever the template is put, so it is the neighbourhood that says what is unusual
 * there. `offset` is a place among the plan's offsets.
 */
bool has_rivals(const spectral_plan& plan, const observation& seen, index_t offset);

} // namespace gr::kernelsense
