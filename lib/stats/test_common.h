#pragma once

#include "kernels/factor.h"

#include <gnuradio/kernelsense/hypothesis_tests.h>

// What the two-sample and the independence tests share.
namespace gr::kernelsense {

using words = std::initializer_list<const char*>;

bool is_one_of(const std::string& word, words choices);
void require_one_of(const char* what, const std::string& word, words choices);
void require_calibration(const test_options& options, words choices);

//! The options' kernel for these vectors. A sigma that was used goes in `details`.
kernel kernel_for(const test_options& options, rows_view<double> vectors,
                  std::map<std::string, double>& details, const char* key = "sigma");
matrix<double> gram_for_test(const kernel& k, rows_view<double> vectors);
matrix<double> checked_gram(rows_view<double> gram, const char* name);
double gamma_for(const test_options& options, const matrix<double>& centered_gram);
std::size_t resamples_for(const test_options& options);

} // namespace gr::kernelsense
