#pragma once

#include "kernels/whole_gram.h"

// Factors of Gram matrices. All the heavy products go through the SIMD tile.
namespace gr::kernelsense {

//! F with F F' = K, by Cholesky's method with pivots, stopping at `most_rank` columns.
struct gram_factor {
    matrix<double> features; //!< one row for each vector
    std::vector<index_t> pivots;
    bool complete = false; //!< nothing but rounding error was left

    gram_factor(const matrix<double>& gram, index_t most_rank);
};

//! The inverse W of the Cholesky factor of a positive definite matrix, so that W'W is its
//! inverse.
matrix<double> inverse_factor(const matrix<double>& positive);

//! Z with Z Z' = F (F'F + ridge)^-1 F': the features, whitened as far as the ridge allows.
matrix<double> whitened(const matrix<double>& features, double ridge);

//! K (K + ridge)^-1.
matrix<double> smoother(const matrix<double>& gram, double ridge);

} // namespace gr::kernelsense
