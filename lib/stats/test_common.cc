#include "stats/test_common.h"

namespace gr::kernelsense {

bool is_one_of(const std::string& word, words choices)
{
    return std::find(choices.begin(), choices.end(), word) != choices.end();
}

void require_one_of(const char* what, const std::string& word, words choices)
{
    require(is_one_of(word, choices), "{} must be one of {}, not '{}'", what,
            fmt::join(choices, ", "), word);
}

void require_calibration(const test_options& options, words choices)
{
    require_one_of(("the calibration of " + options.statistic).c_str(), options.calibration,
                   choices);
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
    const std::size_t usual =
        is_one_of(options.statistic, { "kdr", "kcd", "kcca" }) ? 199 : 999;
    return options.resamples > 0 ? options.resamples : usual;
}

} // namespace gr::kernelsense
