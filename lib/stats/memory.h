#pragma once

#include "base/dense.h"

namespace gr::kernelsense {

//! How far along a series its vectors stay correlated.
struct memory {
    double first_lag = 0; //!< the correlation of neighbours
    bool significant = false;
    //! A block of b vectors misses about length / b of the variance of their mean. It is
    //! 2 phi / (1 - phi^2) for an AR(1) series, and zero for an independent one.
    double length = 0;
};

//! Of centred series in the columns of a matrix, weighted by their variance.
memory memory_of(const matrix<double>& series);

//! Some columns of a centred Gram matrix: series that its leading directions dominate.
matrix<double> leading_series(const matrix<double>& gram);

//! Removes each of two samples' own mean, so that a difference between them is not taken for
//! memory.
matrix<double> within_samples(matrix<double> series, index_t first_size);

} // namespace gr::kernelsense
