#pragma once

// Tail probabilities of the textbook laws, so that one file alone compiles Boost.Math.
namespace gr::kernelsense {

double normal_tail(double z);
double normal_tail_point(double p);
//! P(X > x) for a Gamma law of unit scale.
double gamma_tail(double shape, double x);
double gamma_tail_point(double shape, double p);
//! -log gamma_tail(), also where that would underflow.
double gamma_neg_log_tail(double shape, double x);
double beta_tail(double a, double b, double x);
double beta_tail_point(double a, double b, double p);
double beta_density(double a, double b, double x);
double student_tail(double freedom, double t);
//! The chance of `count` or more successes.
double binomial_tail(double trials, double p, double count);

//! Sidak's rule: the chance that any of `count` tests does as well as one did with chance p.
double any_of(double p, double count);

//! The same on the scale of -log p. One over a count undoes it.
double best_of(double neg_log_p, double count);

inline double chi2_tail(double freedom, double x) { return gamma_tail(freedom / 2, x / 2); }

//! What the mean power of `bins` noise bins exceeds with probability p, if it is one on
//! average.
inline double power_tail_point(double bins, double p)
{
    return gamma_tail_point(bins, p) / bins;
}

} // namespace gr::kernelsense
