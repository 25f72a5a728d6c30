#pragma once

#include <gnuradio/kernelsense/kernel.h>

// The KFTM paper's closed forms. Numbers in brackets are its equations.
namespace gr::kernelsense::theory {

//! (38): the density of rho for FTM on real white noise, in frames of n samples.
double ftm_density(double rho, std::size_t n);
//! Corollary 3: its Gaussian approximation, N(0, 1 / dimension).
double gaussian_density(double rho, double dimension);
//! The exact chance that |rho| exceeds `similarity` in white noise, with frames apart.
double ftm_p_value(double similarity, std::size_t n, bool iq = false);
//! The exact threshold: the inverse of ftm_p_value().
double ftm_threshold(double pfa, std::size_t n, bool iq = false);
//! (41) with dimension n, (43) with effective_dimension(), (44) with quadratic_dimension().
double gaussian_threshold(double pfa, double dimension);
//! (42), from values of |rho| in noise. The sign of rho is arbitrary, so its mean is zero.
double effective_dimension(const std::vector<double>& similarities);
//! The dimension of the degree-2 kernel's feature space, as (44) uses it.
double quadratic_dimension(std::size_t n, bool with_offset);

/*!
 * \brief Theorems 2 and 3: a bound on P(abs(rho - E rho) > epsilon).
 *
 * For `frames` frames of norm at most `radius`, whose covariance in feature space has the gap
 * `eigengap` between its top two eigenvalues. It has the factor 2 that a two-sided bound needs
 * and the paper omits. Where the paper's c_i is not positive it says nothing, and returns one.
 */
double concentration_bound(const kernel& k, double epsilon, std::size_t frames, double radius,
                           double eigengap, bool centered);

} // namespace gr::kernelsense::theory
