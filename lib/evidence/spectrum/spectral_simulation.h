#pragma once

#include "evidence/spectrum/spectral_score.h"

namespace gr::kernelsense {

//! The law of the likelihood ratio in Gaussian noise, by importance sampling.
tail_law spectral_null_law(const spectral_plan& plan, const shape_discriminant& discriminant,
                           double deflection, const sensing_settings& settings);

//! The SNR at which the likelihood ratio passes a threshold nine times in ten.
struct sensitivity_curve {
    std::vector<double> thresholds; //!< rising
    std::vector<double> log_snrs;

    //! A ratio, or NaN if no SNR that was tried is enough.
    double at(double threshold) const;
};

//! With or without Rayleigh fading.
sensitivity_curve spectral_sensitivity(const spectral_plan& plan,
                                       const shape_discriminant& discriminant,
                                       double deflection, bool faded);

} // namespace gr::kernelsense
