#include "stats/test_common.h"

namespace gr::kernelsense {

namespace {

constexpr std::array statistic_names{ "mmd",  "mmd_biased", "mmd_linear_time",
                                      "kfda", "hotelling",  "kdr",
                                      "kcd",  "hsic",       "kcca",
                                      "nocco" };
constexpr std::array calibration_names{ "blocks", "permutation", "bootstrap",
                                        "limit",  "spectrum",    "moments" };

//! These solve a problem for each resample, and have no known limit law.
bool is_fitted(test_statistic s)
{
    return is_one_of(s, { test_statistic::kdr, test_statistic::kcd, test_statistic::kcca });
}

} // namespace

std::string name_of(test_statistic s)
{
    return statistic_names.at(static_cast<std::size_t>(s));
}

std::string name_of(test_calibration c)
{
    return calibration_names.at(static_cast<std::size_t>(c));
}

test_statistic statistic_named(const std::string& name)
{
    return enum_named<test_statistic>("statistic", statistic_names, name);
}

test_calibration calibration_named(const std::string& name)
{
    return enum_named<test_calibration>("calibration", calibration_names, name);
}

void require_two_sample(test_statistic statistic)
{
    using s = test_statistic;
    require_one_of(
        "statistic", statistic,
        { s::mmd, s::mmd_biased, s::mmd_linear_time, s::kfda, s::hotelling, s::kdr, s::kcd });
}

bool is_resampled(test_calibration calibration)
{
    using c = test_calibration;
    return is_one_of(calibration, { c::blocks, c::permutation, c::bootstrap });
}

void require_valid(const test_options& options)
{
    using c = test_calibration;
    const std::string what = "the calibration of " + name_of(options.statistic);
    if (is_fitted(options.statistic)) {
        require_one_of(what, options.calibration, { c::blocks, c::permutation, c::bootstrap });
    } else if (options.statistic == test_statistic::mmd_linear_time) {
        require_one_of(what, options.calibration, { c::blocks, c::limit });
    }
    require(options.gamma.value_or(1) > 0 && std::isfinite(options.gamma.value_or(1)),
            "gamma must be positive, not {}", options.gamma.value_or(1));
    require(options.nu > 0 && options.nu <= 1, "nu must be above 0 and at most 1, not {}",
            options.nu);
    require(options.resamples <= 10'000'000, "resamples must be at most 10000000, not {}",
            options.resamples);
}

kernel kernel_for(const test_options& options, rows_view<double> vectors,
                  std::map<std::string, double>& details, const char* key)
{
    const kernel k = options.similarity.value_or(kernel::gaussian()).fitted_to(vectors);
    if (k.sigma()) {
        details[key] = *k.sigma();
    }
    return k;
}

matrix<double> gram_for_test(const kernel& k, rows_view<double> vectors)
{
    require(vectors.rows <= most_test_vectors,
            "this test takes at most {} vectors in all, not {}: thin them out, or use "
            "mmd_linear_time or hotelling",
            most_test_vectors, vectors.rows);
    matrix<double> gram = full_gram(k, vectors);
    require(gram.diagonal().maxCoeff() < 1e100,
            "the kernel overflows on these vectors: scale them down");
    return gram;
}

matrix<double> checked_gram(rows_view<double> gram, const char* name)
{
    require(gram.rows == gram.cols && gram.rows <= most_test_vectors,
            "{} must be a square Gram matrix of at most {} rows, not {} by {}", name,
            most_test_vectors, gram.rows, gram.cols);
    require_vectors(gram, name, 4);
    require(matrix_of(gram).isApprox(matrix_of(gram).transpose(), 1e-5),
            "{} is not symmetric, so it is no Gram matrix", name);
    return (matrix_of(gram) + matrix_of(gram).transpose()) / 2;
}

double gamma_for(const test_options& options, const matrix<double>& centered_gram)
{
    return options.gamma.value_or(std::max(0.01 * centered_gram.diagonal().mean(), 1e-200));
}

std::size_t resamples_for(const test_options& options)
{
    const std::size_t usual = is_fitted(options.statistic) ? 199 : 999;
    return options.resamples > 0 ? options.resamples : usual;
}

} // namespace gr::kernelsense
