#pragma once

#include <gnuradio/kernelsense/views.h>

#include <string>
#include <vector>

// The routines that VOLK lacks. Highway compiles each for several instruction sets and picks
// one at run time. T is float or double.
namespace gr::kernelsense::simd {

//! Columns in one packed panel: two of the widest vectors, so every target shares the layout.
template <class T>
constexpr std::size_t panel_width = 128 / sizeof(T);

//! What turns the sum over coordinates into a kernel value.
enum class finish {
    product,       //!< s = x'y
    power,         //!< (s + offset)^degree
    modulus_power, //!< abs(x^H y)^degree + offset; each panel is followed by its quarter turn
    gaussian,      //!< exp(s + row_term + column_term)
    chi2,          //!< exp(-sum (x - y)^2 / (abs(x) + abs(y)))
};

template <class T>
struct tile_job {
    finish how = finish::product;
    int degree = 1;
    T offset = 0;
    rows_view<T> x;
    const T* row_terms = nullptr;
    const T* panels = nullptr; //!< [panel][coordinate][column], zero past the last column
    const T* column_terms = nullptr;
    std::size_t first_column = 0; //!< the start of a panel
    std::size_t columns = 0;
    bool lower_only = false; //!< skip the tiles above the diagonal
    T* out = nullptr;
    std::size_t out_stride = 0;
};

template <class T>
void gram_tiles(const tile_job<T>& job);

//! out = (L + L')v. Rows of L, and v and out, are zero-padded to a multiple of panel_width.
template <class T>
void symmetric_product(rows_view<T> lower, const T* v, T* out);

//! out = sum over i of weights[i] times row i.
template <class T>
void combine_rows(rows_view<T> rows, const T* weights, T* out);

//! The i at which a[i] + b[i] is largest.
std::size_t best_sum(const double* a, const double* b, std::size_t count);

//! log(mean(exp(values))), without overflow.
double log_mean_exp(const float* values, std::size_t count);

//! The instruction sets that were compiled and that this processor has, best first.
std::vector<std::string> targets();
//! Forces one of targets(), or with "" the best. For tests and benchmarks.
void use_target(const std::string& name);

} // namespace gr::kernelsense::simd
