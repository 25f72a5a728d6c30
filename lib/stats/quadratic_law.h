#pragma once

#include "base/dense.h"

// The law of a weighted sum of chi-squared variables, which is that of a Gaussian's squared
// norm.
namespace gr::kernelsense {

//! The eigenvalues of a Gram matrix that are above rounding error, largest first.
doubles positive_eigenvalues(const matrix<double>& gram);
//! P(sum of weights[p] Z_p^2 > x), by Lugannani and Rice's saddle point.
double weighted_chi2_tail(const doubles& weights, double x);
//! The x that such a sum exceeds with a small probability p, if each of its terms has so many
//! degrees of freedom.
double weighted_chi2_tail_point(const doubles& weights, double freedom, double p);

//! The traces of a matrix, its square and its cube: the power sums of its eigenvalues.
Eigen::Array3d power_sums(const matrix<double>& gram);
//! The same probability from the weights' power sums, by a Gamma law with three moments right.
double moment_matched_tail(const Eigen::Array3d& sums, double x);

} // namespace gr::kernelsense
