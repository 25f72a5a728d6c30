#pragma once

#include "base/dense.h"

#include <gnuradio/kernelsense/kernel.h>

#include <functional>

namespace gr::kernelsense {

//! k between pooled vectors a + i * step and b + i * step, for each i under `count`.
using paired_kernel = std::function<doubles(index_t a, index_t b, index_t step, index_t count)>;

paired_kernel pairs_in(const matrix<double>& gram);
paired_kernel pairs_of(const kernel& k, const matrix<double>& pooled);

//! The terms whose mean is the linear-time MMD. Each uses two vectors of each sample: two
//! neighbours, or with `apart` two that lie half the sample apart.
doubles linear_time_terms(const paired_kernel& k, index_t first_size, index_t second_size,
                          bool apart);

} // namespace gr::kernelsense
