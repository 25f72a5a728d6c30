#pragma once

#include "base/dense.h"

namespace gr::kernelsense {

//! The mean of each of the one or two parts of the samples.
Eigen::Array2f sample_mean(sample_view samples);
//! Writes the samples less `mean` to `out`, which may be the samples themselves.
//! Returns the mean power of the result.
double subtract(sample_view samples, const Eigen::Array2f& mean, float* out);
//! The mean of abs(x)^2.
double mean_power(sample_view samples);

} // namespace gr::kernelsense
