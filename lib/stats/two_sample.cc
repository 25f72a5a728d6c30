#include "stats/density_ratio.h"
#include "stats/laws.h"
#include "stats/linear_time.h"
#include "stats/mean_difference.h"
#include "stats/one_class.h"
#include "stats/quadratic_law.h"
#include "stats/test_common.h"

namespace gr::kernelsense {
namespace {

//! One run of a test on pooled vectors, of which the first `d_n1` are the first sample.
class two_sample_run
{
public:
    two_sample_run(index_t first_size, index_t second_size, const test_options& options)
        : d_n1(first_size), d_n2(second_size),
          d_n(static_cast<double>(first_size + second_size)), d_options(options)
    {
        require_two_sample(options.statistic);
        const index_t least = options.statistic == test_statistic::mmd_linear_time ? 4 : 2;
        require(std::min(first_size, second_size) >= least,
                "each sample needs at least {} vectors, not {} and {}", least, first_size,
                second_size);
        require_valid(options);
    }

    test_result on_vectors(matrix<double> pooled)
    {
        if (d_options.statistic == test_statistic::hotelling && !d_options.similarity) {
            return hotelling(std::move(pooled));
        }
        const kernel k = kernel_for(d_options, view_of(pooled), d_result.details);
        if (d_options.statistic == test_statistic::mmd_linear_time) {
            return linear_time(pairs_of(k, pooled), pooled);
        }
        if (k.kind() == kernel::family::linear &&
            d_options.statistic == test_statistic::hotelling) {
            return hotelling(std::move(pooled));
        }
        return on_gram(gram_for_test(k, view_of(pooled)));
    }

    test_result on_gram(matrix<double> gram)
    {
        const test_statistic statistic = d_options.statistic;
        if (statistic == test_statistic::mmd_linear_time) {
            return linear_time(pairs_in(gram), leading_series(gram));
        }
        if (statistic == test_statistic::hotelling) {
            return hotelling(gram_factor(gram, gram.rows()).features);
        }
        if (statistic == test_statistic::kdr || statistic == test_statistic::kcd) {
            return fitted(gram);
        }
        center(gram);
        return statistic == test_statistic::kfda ? kfda(gram) : mmd(gram);
    }

private:
    splits observed() const { return splits::observed(d_n1, d_n2); }
    bool resamples() const { return is_resampled(d_options.calibration); }

    test_result resampled(const split_ranking& rank, const matrix<double>& series)
    {
        const index_t block =
            d_options.calibration == test_calibration::blocks
                ? block_length(memory_of(within_samples(series, d_n1)), d_n1, d_n2)
                : 1;
        random_source random(d_options.seed);
        d_result.details["block"] = block;
        d_result.p_value = resampled_p_value(
            rank, d_n1, d_n2, block, d_options.calibration == test_calibration::bootstrap,
            resamples_for(d_options), random);
        return d_result;
    }

    //! `x` follows the sum of chi-squared variables weighted by the eigenvalues of `gram`.
    test_result by_law(const matrix<double>& gram, double x)
    {
        d_result.p_value = d_options.calibration == test_calibration::moments
                               ? moment_matched_tail(power_sums(gram), x)
                               : weighted_chi2_tail(positive_eigenvalues(gram), x);
        return d_result;
    }

    test_result mmd(const matrix<double>& gram)
    {
        const bool unbiased = d_options.statistic == test_statistic::mmd;
        mean_difference distance(gram, mean_difference::given::gram, unbiased);
        const double scaled = distance(observed())[0];
        d_result.details["mmd2"] = scaled * d_n / d_n1 / d_n2;
        d_result.statistic = d_n * d_result.details["mmd2"];
        return resamples() ? resampled(std::ref(distance), leading_series(gram))
                           : by_law(gram, scaled * (d_n - 1) + (unbiased ? gram.trace() : 0));
    }

    test_result kfda(const matrix<double>& gram)
    {
        // The pooled covariance does not depend on the split, and the within-sample one differs
        // from it by rank one, so Sherman and Morrison's formula gives the numerator, d1 and
        // d2.
        const double gamma = d_result.details["gamma"] = gamma_for(d_options, gram);
        const matrix<double> h = smoother(gram, d_n * gamma);
        column<double> labels(d_n1 + d_n2);
        labels << column<double>::Constant(d_n1, d_n2), column<double>::Constant(d_n2, -d_n1);
        labels.normalize();
        const column<double> smoothed = h * labels;
        const double h1 = labels.dot(smoothed);
        const double h2 = smoothed.squaredNorm();
        const double h3 = smoothed.dot(h * smoothed);
        const double unexplained = std::max(1 - h1, 1e-15);
        const double lost = (h1 - h2) / unexplained;
        const double d1 = d_result.details["d1"] = h.trace() - lost;
        const double d2 = d_result.details["d2"] = std::sqrt(
            std::max(0.0, h.squaredNorm() - 2 * (h2 - h3) / unexplained + lost * lost));
        d_result.statistic = h1 > 0 || d2 > 0 ? (d_n * h1 / unexplained - d1) /
                                                    (std::sqrt(2.0) * std::max(d2, 1e-15))
                                              : 0;
        if (d_options.calibration == test_calibration::limit) {
            d_result.p_value = d2 > 0 || h1 > 0 ? normal_tail(d_result.statistic) : 1;
            return d_result;
        }
        return resamples() ? resampled(mean_difference(h, mean_difference::given::gram),
                                       leading_series(gram))
                           : by_law(h, (d_n - 1) * h1);
    }

    test_result hotelling(matrix<double> features)
    {
        const doubles largest = features.cwiseAbs().colwise().maxCoeff();
        features.rowwise() -= features.colwise().mean().eval();
        const doubles norms = features.colwise().norm();
        features *= (norms > 1e-13 * std::sqrt(d_n) * largest)
                        .select(norms.inverse(), 0)
                        .matrix()
                        .asDiagonal();
        // Constant and repeated columns carry nothing, and would make the covariance singular.
        const gram_factor basis(
            full_gram(kernel::linear(), view_of(matrix<double>(features.transpose()))),
            features.cols());
        const auto rank = static_cast<double>(basis.pivots.size());
        require(rank <= d_n - 2,
                "hotelling needs at least two more vectors than its {} dimensions: use kfda",
                rank + 1 < d_n ? rank : features.cols());
        d_result.details["dimensions"] = rank;
        if (rank == 0) {
            return d_result;
        }
        const matrix<double> white = whitened(features(Eigen::indexing::all, basis.pivots), 0);
        mean_difference distance(white, mean_difference::given::features);
        const double explained = distance(observed())[0];
        d_result.statistic = d_n * explained / std::max(1 - explained, 1e-15);
        if (resamples()) {
            return resampled(std::ref(distance), white);
        }
        d_result.p_value = chi2_tail(rank, d_result.statistic);
        return d_result;
    }

    test_result fitted(const matrix<double>& gram)
    {
        matrix<double> centered = gram;
        center(centered);
        if (d_options.statistic == test_statistic::kcd) {
            d_result.statistic = trimmed_mean_distance(gram, observed(), d_options.nu, 1e-8)[0];
            return resampled(
                [&](const splits& s) { return trimmed_mean_distance(gram, s, d_options.nu); },
                leading_series(centered));
        }
        density_ratio ratio(gram);
        d_result.statistic = ratio(observed(), true)[0];
        return resampled([&](const splits& s) { return ratio(s); }, leading_series(centered));
    }

    test_result linear_time(const paired_kernel& k, const matrix<double>& series)
    {
        // Neighbours that are correlated look alike under any hypothesis.
        const memory m = d_options.calibration == test_calibration::blocks
                             ? memory_of(within_samples(
                                   series.leftCols(std::min<index_t>(series.cols(), 64)), d_n1))
                             : memory();
        const doubles terms = linear_time_terms(k, d_n1, d_n2, m.significant);
        require(terms.allFinite(), "the kernel overflows on these vectors: scale them down");
        const index_t blocks =
            std::clamp<index_t>(terms.size() / std::max<index_t>(1, std::lround(8 * m.length)),
                                std::min<index_t>(6, terms.size()), terms.size());
        const index_t each = terms.size() / blocks;
        const doubles means =
            Eigen::Map<const matrix<double>>(terms.data(), blocks, each).rowwise().mean();
        const double error = std::sqrt((means - means.mean()).square().sum() / (blocks - 1) *
                                       each / terms.size());
        d_result.details["block"] = each;
        d_result.details["mmd2"] = terms.mean();
        d_result.statistic = d_n * terms.mean();
        d_result.p_value = error > 0 ? student_tail(blocks - 1, terms.mean() / error)
                                     : (terms.mean() > 0 ? 0 : 1);
        return d_result;
    }

    index_t d_n1;
    index_t d_n2;
    double d_n;
    const test_options& d_options;
    test_result d_result;
};

} // namespace

test_result two_sample_test(rows_view<double> x, rows_view<double> y,
                            const test_options& options)
{
    two_sample_run run(x.rows, y.rows, options);
    require_comparable(x, y);
    require(options.statistic != test_statistic::hotelling || x.cols <= 4096,
            "hotelling takes at most 4096 dimensions, not {}", x.cols);
    matrix<double> pooled(x.rows + y.rows, x.cols);
    pooled << matrix_of(x), matrix_of(y);
    return run.on_vectors(std::move(pooled));
}

test_result two_sample_test(rows_view<double> gram, std::size_t first_size,
                            const test_options& options)
{
    return two_sample_run(first_size, static_cast<index_t>(gram.rows - first_size), options)
        .on_gram(checked_gram(gram, "the matrix"));
}

} // namespace gr::kernelsense
