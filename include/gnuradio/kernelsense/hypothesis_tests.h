#pragma once

#include <gnuradio/kernelsense/kernel.h>

#include <cstdint>
#include <map>

// The tests of "Kernel-Based Methods for Hypothesis Testing". docs/methods.md has the formulas.
namespace gr::kernelsense {

enum class test_statistic {
    // Of two samples:
    mmd,
    mmd_biased,
    mmd_linear_time,
    kfda,
    hotelling,
    kdr,
    kcd,
    // Of independence:
    hsic,
    kcca,
    nocco,
};

//! How a statistic's null law is found. All but `blocks` assume independent vectors.
enum class test_calibration { blocks, permutation, bootstrap, limit, spectrum, moments };

std::string name_of(test_statistic s);
std::string name_of(test_calibration c);
test_statistic statistic_named(const std::string& name);
test_calibration calibration_named(const std::string& name);

constexpr test_statistic default_two_sample_statistic = test_statistic::mmd;
constexpr test_statistic default_independence_statistic = test_statistic::hsic;

struct test_options {
    test_statistic statistic = default_two_sample_statistic;
    std::optional<kernel> similarity; //!< the default is Gaussian, at the median distance
    test_calibration calibration = test_calibration::blocks;
    std::optional<double> gamma; //!< the default is a hundredth of the covariance's trace
    double nu = 0.5;             //!< of the one-class SVMs of kcd
    std::size_t resamples = 0;   //!< 0 means 999, or 199 for kdr, kcd and kcca
    std::uint64_t seed = 0;
};

struct test_result {
    double statistic = 0;
    double p_value = 1;
    std::map<std::string, double> details; //!< such as d1, d2, gamma, sigma and block
};

//! The most vectors of a test that builds a Gram matrix.
constexpr std::size_t most_test_vectors = 16384;

test_result two_sample_test(rows_view<double> x, rows_view<double> y,
                            const test_options& options);
//! From the Gram matrix of both samples, the first of which has `first_size` members.
test_result two_sample_test(rows_view<double> gram, std::size_t first_size,
                            const test_options& options);

//! With `precomputed`, x and y are their Gram matrices.
test_result independence_test(rows_view<double> x, rows_view<double> y,
                              const test_options& options, bool precomputed = false);

} // namespace gr::kernelsense
