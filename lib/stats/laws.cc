#include "stats/laws.h"

#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include <algorithm>

namespace gr::kernelsense {
namespace bm = boost::math;
namespace {
const bm::policies::policy<bm::policies::promote_double<false>,
                           bm::policies::overflow_error<bm::policies::ignore_error>>
    quick;
}

double normal_tail(double z) { return std::erfc(z / std::sqrt(2.0)) / 2; }
double normal_tail_point(double p) { return std::sqrt(2.0) * bm::erfc_inv(2 * p, quick); }
double gamma_tail(double shape, double x)
{
    return x > 0 ? bm::gamma_q(shape, std::min(x, 1e300), quick) : 1;
}
double gamma_tail_point(double shape, double p) { return bm::gamma_q_inv(shape, p, quick); }
double beta_tail(double a, double b, double x)
{
    return bm::ibetac(a, b, std::clamp(x, 0.0, 1.0), quick);
}
double beta_tail_point(double a, double b, double p) { return bm::ibetac_inv(a, b, p, quick); }
double beta_density(double a, double b, double x)
{
    return bm::ibeta_derivative(a, b, x, quick);
}

double any_of(double p, double count) { return -std::expm1(count * std::log1p(-p)); }

double best_of(double neg_log_p, double count)
{
    constexpr double bonferroni_from = 30; // where the rules agree, and before p can underflow
    if (count == 1) {
        return neg_log_p;
    }
    return neg_log_p > bonferroni_from ? neg_log_p - std::log(count)
                                       : -std::log(any_of(std::exp(-neg_log_p), count));
}

double gamma_neg_log_tail(double shape, double x)
{
    constexpr double least = 1e-250;
    const double p = gamma_tail(shape, x);
    return p > least
               ? -std::log(p)
               : x - shape * std::log(x) + bm::lgamma(shape, quick) + std::log(x - shape + 1);
}

double student_tail(double freedom, double t)
{
    const double both_sides = bm::ibeta(freedom / 2, 0.5, freedom / (freedom + t * t), quick);
    return t > 0 ? both_sides / 2 : 1 - both_sides / 2;
}

double binomial_tail(double trials, double p, double count)
{
    return count > 0 ? bm::ibeta(count, trials - count + 1, p, quick) : 1;
}

} // namespace gr::kernelsense
