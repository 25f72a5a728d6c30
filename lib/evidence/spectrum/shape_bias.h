#pragma once

#include "evidence/spectrum/spectral_score.h"

namespace gr::kernelsense {

/*!
 * \brief What a receiver's fine colour adds to the discriminant in every window.
 *
 * A steady match may be a weak transmitter, or ripple. The rest of the band says how much
 * ripple this receiver has. A match that ripple could make is taken off, and any other is left
 * whole.
 */
struct shape_bias {
    floats by_shift;
    double wall = 0; //!< the largest steady discriminant that would be taken off

    shape_bias() = default;
    //! From the scores of the noise model's ripple.
    shape_bias(const spectral_plan& plan, const shape_discriminant& discriminant,
               const floats& mean_scores, const noise_model& noise,
               shape_discriminant::scratch& space);
};

} // namespace gr::kernelsense
