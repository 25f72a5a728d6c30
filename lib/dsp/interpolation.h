#pragma once

#include "base/dense.h"

namespace gr::kernelsense {

constexpr index_t interpolation_reach = 4;  //!< samples read on each side of a place
constexpr double least_oversampling = 1.25; //!< for errors under -25 dB

//! out[i] is the band-limited value at in[i * step]. `in` must be readable for
//! `interpolation_reach` samples beyond the first and last places.
void interpolate_evenly(const std::complex<float>* in, double step, Eigen::Ref<complexes> out);

} // namespace gr::kernelsense
