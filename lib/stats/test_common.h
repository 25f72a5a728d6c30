#pragma once

#include "base/names.h"
#include "kernels/factor.h"

#include <gnuradio/kernelsense/hypothesis_tests.h>

// What the two-sample and the independence tests share.
namespace gr::kernelsense {

void require_two_sample(test_statistic statistic);
//! Checks the options, and that the calibration is one that suits their statistic.
void require_valid(const test_options& options);
//! Whether the null law comes from resampling, and not from a formula.
bool is_resampled(test_calibration calibration);

//! The options' kernel for these vectors. A sigma that was used goes in `details`.
kernel kernel_for(const test_options& options, rows_view<double> vectors,
                  std::map<std::string, double>& details, const char* key = "sigma");
matrix<double> gram_for_test(const kernel& k, rows_view<double> vectors);
matrix<double> checked_gram(rows_view<double> gram, const char* name);
double gamma_for(const test_options& options, const matrix<double>& centered_gram);
std::size_t resamples_for(const test_options& options);

} // namespace gr::kernelsense
