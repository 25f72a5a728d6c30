#include "base/parallel.h"
#include "kernels/lanczos.h"
#include "stats/quadratic_law.h"
#include "stats/resampling.h"
#include "stats/test_common.h"

#include <volk/volk.h>

#include <atomic>
#include <numeric>

namespace gr::kernelsense {
namespace {

//! Pairs x_i with y_order[i].
using pairing = std::vector<std::uint32_t>;
using pairing_ranking = std::function<double(const pairing&)>;

//! The sum over i and j of a(i, j) b(order[i], order[j]), for symmetric matrices.
class paired_trace
{
public:
    paired_trace(const matrix<double>& a, const matrix<double>& b)
        : d_a((a / std::max(a.cwiseAbs().maxCoeff(), 1e-300)).cast<float>()),
          d_b((b / std::max(b.cwiseAbs().maxCoeff(), 1e-300)).cast<float>())
    {
        d_a.diagonal() /= 2; // only the lower half is summed
    }

    double operator()(const pairing& order) const
    {
        volk::vector<float> row(d_a.rows());
        double sum = 0;
        for (index_t i = 0; i < d_a.rows(); ++i) {
            const float* b = d_b.row(order[i]).data();
            for (index_t j = 0; j <= i; ++j) {
                row[j] = b[order[j]];
            }
            float part = 0;
            volk_32f_x2_dot_prod_32f(&part, d_a.row(i).data(), row.data(), i + 1);
            sum += part;
        }
        return static_cast<float>(sum);
    }

private:
    matrix<float> d_a;
    matrix<float> d_b;
};

//! The largest singular value of a'b, with the rows of b in this order.
double top_correlation(const gram_columns<double>& a_across, const matrix<double>& b,
                       const pairing& order)
{
    const matrix<double> square =
        full_gram(kernel::linear(), view_of(a_across.evaluate(view_of(matrix<double>(
                                        b(order, Eigen::indexing::all).transpose())))));
    return std::sqrt(lanczos<double>().solve(
        [&](const double* v, double* out) { simd::combine_rows(view_of(square), v, out); },
        square.rows()));
}

pairing_ranking canonical_correlation(const matrix<double>& k, const matrix<double>& l,
                                      double ridge_x, double ridge_y, index_t most_rank)
{
    const matrix<double> a = whitened(gram_factor(k, most_rank).features, ridge_x).transpose();
    return [across = gram_columns<double>(kernel::linear(), view_of(a)),
            b = whitened(gram_factor(l, most_rank).features, ridge_y)](const pairing& order) {
        return top_correlation(across, b, order);
    };
}

//! `shifts` slides y round a circle, which keeps its memory. Otherwise it is shuffled or
//! redrawn.
double resampled_p_value(const pairing_ranking& rank, index_t size, bool shifts,
                         const test_options& options)
{
    random_source random(options.seed);
    pairing order(size);
    std::iota(order.begin(), order.end(), 0);
    pairing steps(order.begin() + 1, order.end());
    random.shuffle(steps);
    const double observed = rank(order);
    const std::size_t count =
        shifts ? std::min(steps.size(), resamples_for(options)) : resamples_for(options);
    std::atomic<std::size_t> reached = 1;
    const auto next_order = [&](std::size_t draw) {
        if (shifts) {
            for (index_t i = 0; i < size; ++i) {
                order[i] = (i + steps[draw]) % size;
            }
        } else if (options.calibration == test_calibration::bootstrap) {
            std::generate(order.begin(), order.end(), [&] { return random.below(size); });
        } else {
            random.shuffle(order);
        }
        return order;
    };
    for (std::size_t draw = 0; draw < count;) {
        std::vector<pairing> batch(std::min<std::size_t>(256, count - draw));
        std::generate(batch.begin(), batch.end(), [&] { return next_order(draw++); });
        in_parallel(batch.size(), [&](std::size_t i, std::size_t) {
            reached += reaches(rank(batch[i]), observed) ? 1 : 0;
        });
    }
    return static_cast<double>(reached) / (count + 1);
}

//! Under independence, (n - 1) trace(AB) is chi-squared weighted by products of eigenvalues.
double law_p_value(const matrix<double>& a, const matrix<double>& b,
                   const test_options& options)
{
    const double x = a.cwiseProduct(b).sum() * (a.rows() - 1);
    if (options.calibration == test_calibration::moments) {
        return moment_matched_tail(power_sums(a) * power_sums(b), x);
    }
    const doubles first = positive_eigenvalues(a);
    const doubles second = positive_eigenvalues(b);
    const auto leading = [](const doubles& values) {
        return values.head(std::min<index_t>(values.size(), 200)).matrix();
    };
    const doubles products = (leading(first) * leading(second).transpose()).eval().reshaped();
    return weighted_chi2_tail(
        products, x - (first.sum() * second.sum() - products.sum())); // the rest hardly varies
}

} // namespace

test_result independence_test(rows_view<double> x, rows_view<double> y,
                              const test_options& options, bool precomputed)
{
    require_one_of("statistic", options.statistic,
                   { test_statistic::hsic, test_statistic::kcca, test_statistic::nocco });
    require_valid(options);
    require(x.rows == y.rows, "x and y must be paired, but have {} and {} rows", x.rows,
            y.rows);
    require_vectors(x, "x", 4);
    require_vectors(y, "y", 4);

    test_result result;
    matrix<double> k =
        precomputed ? checked_gram(x, "x")
                    : gram_for_test(kernel_for(options, x, result.details, "sigma_x"), x);
    matrix<double> l =
        precomputed ? checked_gram(y, "y")
                    : gram_for_test(kernel_for(options, y, result.details, "sigma_y"), y);
    center(k);
    center(l);
    const index_t size = k.rows();
    // Shuffling is exact if either series is without memory.
    const bool shifts = options.calibration == test_calibration::blocks &&
                        memory_of(leading_series(k)).significant &&
                        memory_of(leading_series(l)).significant;
    result.details["shifted"] = shifts ? 1 : 0;

    if (options.statistic != test_statistic::hsic) {
        const double ridge_x = size * (result.details["gamma_x"] = gamma_for(options, k));
        const double ridge_y = size * (result.details["gamma_y"] = gamma_for(options, l));
        if (options.statistic == test_statistic::kcca) {
            pairing as_given(size);
            std::iota(as_given.begin(), as_given.end(), 0);
            result.statistic = canonical_correlation(k, l, ridge_x, ridge_y, size)(as_given);
            result.p_value = resampled_p_value(
                canonical_correlation(k, l, ridge_x, ridge_y, 48), size, shifts, options);
            return result;
        }
        k = smoother(k, ridge_x);
        l = smoother(l, ridge_y);
    }
    result.statistic =
        k.cwiseProduct(l).sum() /
        (options.statistic == test_statistic::hsic ? static_cast<double>(size) * size : 1.0);
    result.p_value = !is_resampled(options.calibration)
                         ? law_p_value(k, l, options)
                         : resampled_p_value(paired_trace(k, l), size, shifts, options);
    return result;
}

} // namespace gr::kernelsense
