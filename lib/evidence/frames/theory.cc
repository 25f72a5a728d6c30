#include "base/dense.h"
#include "stats/laws.h"

#include <gnuradio/kernelsense/theory.h>

namespace gr::kernelsense::theory {
namespace {

//! rho^2 follows Beta(a, (n - 1) a), where a is half the count of real numbers in a sample.
double beta_shape(std::size_t n, bool iq)
{
    require(n >= 2, "n must be at least 2, not {}", n);
    return iq ? 1 : 0.5;
}

} // namespace

double ftm_density(double rho, std::size_t n)
{
    const double b = (n - 1) * beta_shape(n, false);
    return std::abs(rho) < 1 ? beta_density(b, b, (1 + rho) / 2) / 2 : 0;
}

double gaussian_density(double rho, double dimension)
{
    require(dimension > 0, "dimension must be positive, not {}", dimension);
    return std::sqrt(dimension / (2 * pi)) * std::exp(-dimension * rho * rho / 2);
}

double ftm_p_value(double similarity, std::size_t n, bool iq)
{
    require(std::isfinite(similarity), "similarity must be finite");
    const double a = beta_shape(n, iq);
    return beta_tail(a, (n - 1) * a, similarity * similarity);
}

double ftm_threshold(double pfa, std::size_t n, bool iq)
{
    require_probability(pfa);
    const double a = beta_shape(n, iq);
    return std::sqrt(beta_tail_point(a, (n - 1) * a, pfa));
}

double gaussian_threshold(double pfa, double dimension)
{
    require_probability(pfa);
    require(dimension > 0, "dimension must be positive, not {}", dimension);
    return normal_tail_point(pfa / 2) / std::sqrt(dimension);
}

double effective_dimension(const std::vector<double>& similarities)
{
    require(similarities.size() >= 2, "the dimension needs at least 2 similarities");
    return 1 / array_of(similarities).square().mean();
}

double quadratic_dimension(std::size_t n, bool with_offset)
{
    const double coordinates = n + (with_offset ? 1.0 : 0.0);
    return coordinates * (coordinates + 1) / 2;
}

double concentration_bound(const kernel& k, double epsilon, std::size_t frames, double radius,
                           double eigengap, bool centered)
{
    require(epsilon > 0 && frames > 0 && radius > 0 && eigengap >= 0,
            "epsilon, frames and radius must be positive, and the eigengap 0 or more");
    require(
        k.kind() != kernel::family::chi2 && (!k.is_radial() || k.sigma()),
        "the bounds are for linear and polynomial kernels, and the Gaussian with its sigma");
    const double r2 = radius * radius;
    double change = 0; // the most that one frame can move the covariance: the paper's z or w
    if (k.is_radial()) {
        const double spread = r2 / (*k.sigma() * *k.sigma());
        change = std::sqrt(-std::expm1(-4 * spread)) +
                 (centered ? 2 * std::sqrt(-std::expm1(-2 * spread)) : 0);
    } else {
        const double top = std::pow(r2 + k.offset(), k.degree());
        const double least =
            k.degree() % 2 == 0 ? std::max(0.0, k.offset() - r2) : k.offset() - r2;
        change =
            top + (centered ? 2 * std::sqrt(top * (top - std::pow(least, k.degree()))) : 0);
    }
    const double denominator = frames * eigengap - 2 * change;
    if (denominator <= 0) {
        return 1;
    }
    const double c = 4 * std::sqrt(2.0) * change / denominator;
    return std::min(1.0, 2 * std::exp(-2 * epsilon * epsilon / (frames * c * c)));
}

} // namespace gr::kernelsense::theory
