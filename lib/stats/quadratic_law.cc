#include "stats/quadratic_law.h"

#include "kernels/factor.h"
#include "stats/laws.h"

#include <Eigen/Eigenvalues>
#include <boost/math/tools/roots.hpp>

namespace gr::kernelsense {
namespace {

//! What the sum is, and its tail, at saddle point t. The largest weight is one.
struct saddle {
    saddle(const doubles& w, double freedom, double t)
        : x(freedom * (w / (1 - 2 * t * w)).sum()),
          u(t * std::sqrt(2 * freedom * (w / (1 - 2 * t * w)).square().sum())),
          r(std::copysign(std::sqrt(2 * t * x + freedom * (-2 * t * w).log1p().sum()), t))
    {
    }

    double tail() const { return normal_tail(r + std::log(u / r) / r); }

    double x;
    double u;
    double r;
};

} // namespace

doubles positive_eigenvalues(const matrix<double>& gram)
{
    const doubles values =
        Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(gram, Eigen::EigenvaluesOnly)
            .eigenvalues()
            .reverse();
    return values.head((values > 1e-12 * std::abs(values[0])).count());
}

double weighted_chi2_tail(const doubles& weights, double x)
{
    if (weights.size() == 0 || x <= 1e-9 * weights.sum()) {
        return 1;
    }
    const doubles w = weights / weights.maxCoeff();
    x /= weights.maxCoeff();
    const auto excess_slope = [&](double t) { return (w / (1 - 2 * t * w)).sum() - x; };
    const auto [low, high] = boost::math::tools::bisect(
        excess_slope, -w.size() / x, 0.5 - 0.25 / std::max(x, 1.0),
        [](double a, double b) { return b - a < 1e-13 * (1 + std::abs(a)); });
    const saddle at(w, 1, (low + high) / 2);
    if (std::abs(at.u) < 0.02) { // the formula is 0 / 0 at the mean
        return moment_matched_tail({ w.sum(), w.square().sum(), w.cube().sum() }, x);
    }
    return at.tail();
}

double weighted_chi2_tail_point(const doubles& weights, double freedom, double p)
{
    const doubles w = weights / weights.maxCoeff();
    const auto [low, high] = boost::math::tools::bisect(
        [&](double t) { return saddle(w, freedom, t).tail() - p; },
        0.1 / std::sqrt(freedom * w.size()), 0.4999,
        [](double a, double b) { return b - a < 1e-4 * std::min(a, 0.5 - b); });
    return saddle(w, freedom, (low + high) / 2).x * weights.maxCoeff();
}

Eigen::Array3d power_sums(const matrix<double>& gram)
{
    return { gram.trace(), gram.squaredNorm(),
             full_gram(kernel::linear(), view_of(gram)).cwiseProduct(gram).sum() };
}

double moment_matched_tail(const Eigen::Array3d& sums, double x)
{
    if (!(sums[2] > 0)) {
        return 1;
    }
    const double scale = sums[2] / sums[1];
    const double freedom = sums[1] / (scale * scale);
    return chi2_tail(freedom, (x - sums[0]) / scale + freedom);
}

} // namespace gr::kernelsense
