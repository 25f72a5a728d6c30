#pragma once

#include "evidence/spectrum/spectral_score.h"

namespace gr::kernelsense {

//! The law of the likelihood ratio in Gaussian noise, by importance sampling.
tail_law spectral_null_law(const spectral_plan& plan, const shape_discriminant& discriminant,
                           double deflection, const sensing_settings& settings);

//! The SNR at which it passes `threshold` nine times in ten, with or without Rayleigh fading.
double spectral_sensitivity(const spectral_plan& plan, const shape_discriminant& discriminant,
                            double deflection, double threshold, bool faded);

} // namespace gr::kernelsense
