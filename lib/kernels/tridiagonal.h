#pragma once

#include "base/dense.h"

namespace gr::kernelsense {

//! A symmetric matrix in which beside[i] joins rows i and i + 1, and all else is zero.
struct tridiagonal {
    std::vector<double> diagonal;
    std::vector<double> beside;

    //! One with the eigenvalues of a full symmetric matrix.
    static tridiagonal similar_to(const Eigen::MatrixXd& symmetric);

    //! Laguerre's iteration on the characteristic polynomial, which descends from any bound.
    double top_eigenvalue(double bound) const;
    //! Given the top one.
    double bottom_eigenvalue(double top) const;
    //! Solved from the last row up, the direction in which a converged Lanczos vector grows.
    column<double> eigenvector(double value) const;
    //! No pivot counts for less than `floor`, so a singular matrix has one too.
    double log_determinant(double floor) const;
};

} // namespace gr::kernelsense
