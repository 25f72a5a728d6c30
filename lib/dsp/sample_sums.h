#pragma once

#include "base/dense.h"

#include <array>

namespace gr::kernelsense {

struct sample_summary {
    Eigen::Array2f mean;           //!< of each of the one or two parts of the samples
    std::array<float, 2> extremes; //!< the lowest and highest of all their floats
};

sample_summary summary_of(sample_view samples);
inline Eigen::Array2f sample_mean(sample_view samples) { return summary_of(samples).mean; }
//! Writes the samples less `mean` to `out`, which may be the samples themselves.
//! Returns the mean power of the result.
double subtract(sample_view samples, const Eigen::Array2f& mean, float* out);
//! The mean of abs(x)^2.
double mean_power(sample_view samples);

} // namespace gr::kernelsense
