#pragma once

#include <gnuradio/kernelsense/views.h>

#include <array>
#include <optional>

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
    std::size_t x_step = 1; //!< between the coordinates of a row
    const T* row_terms = nullptr;
    const T* panels = nullptr; //!< [panel][coordinate][column], padded to whole panels
    std::size_t depth = 0;     //!< coordinates in a panel, of which x may use only the first
    const T* column_terms = nullptr;
    std::size_t first_column = 0; //!< the start of a panel
    std::size_t columns = 0;
    std::optional<std::size_t>
        diagonal; //!< its column in the first row, to skip tiles above it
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

//! Writes (row - origin) * scale for each row, and minus half of its squared length to `terms`.
template <class T>
void center_rows(rows_view<T> rows, const T* origin, T scale, T* out, T* terms);

//! out[i] = (a_i + shift)' b_i.
template <class T>
void row_dots(rows_view<T> a, const T* shift, rows_view<T> b, T* out);

//! Does nothing but multiply-adds of floats, to show the machine's peak. Returns how many.
double multiply_adds(std::size_t rounds);

struct totals {
    std::array<float, 2> even_and_odd;
    float lowest;
    float highest;
};

//! Unlike VOLK's, these sums round alike wherever the values lie in memory.
totals totals_of(const float* values, std::size_t count);

float highest(const float* values, std::size_t count);

constexpr std::size_t energy_block = 32;

//! Writes whole blocks of values less these two in turn, and each block's sum of squares.
//! Returns how many of the values are at one of the `rails`.
std::size_t center_blocks(const float* values, std::size_t blocks,
                          std::array<float, 2> even_and_odd, std::array<float, 2> rails,
                          float* out, float* energies);

//! Writes values * weights * a gain that goes in a straight line along row i, from gains[i] to
//! gains[i + 1]. The rows must follow each other with no gap. Returns the highest result.
float scale_by_ramps(rows_view<float> values, const float* weights, const float* gains,
                     float* out);

//! Writes the values less these two in turn. Returns the sum of the results' squares.
float subtract_and_square(const float* values, std::size_t count,
                          std::array<float, 2> even_and_odd, float* out);

//! out = the sum over orthonormal rows of each times its dot product with the values.
void project(rows_view<float> basis, const float* values, float* out);

//! The rows must follow each other with no gap.
void row_means(rows_view<float> rows, float* out);

//! The i at which a[i] + b[i] is largest.
std::size_t best_sum(const double* a, const double* b, std::size_t count);

//! log(mean(exp(values))), without overflow.
double log_mean_exp(const float* values, std::size_t count);

// Rows of the scanner's plane. Where `expected` is null, it is one throughout.

//! Writes the sum of two spectra's powers, and returns its total. `count` is whole vectors.
float powers_of(const std::complex<float>* first, const std::complex<float>* second,
                std::size_t count, float* out);

//! For values that will seldom be read. Both places are aligned, and hold whole vectors. Call
//! hwy::FlushStream() before another thread reads them.
void copy_past_cache(const std::complex<float>* from, std::size_t count,
                     std::complex<float>* to);

//! Multiplies the values by their weights and by the gain.
void scale(float* values, const float* weights, float gain, std::size_t count);

//! out = excess / expected, where excess = max(power - expected, -1).
void residuals(const float* power, const float* expected, std::size_t count, float* out);

//! Adds w * excess to the sums and w to the weights, for w = ((1 + level) / (expected +
//! level))^2.
void add_weighted_excess(const float* power, const float* expected, float level,
                         std::size_t count, float* sums, float* weights);
//! The totals of the same two.
std::array<float, 2> weighted_excess(const float* power, const float* expected, float level,
                                     std::size_t count);

//! Where next to nothing is claimed, adds the power to the sums and one to the counts.
void add_quiet(const float* power, const float* expected, std::size_t count, float* sums,
               float* counts);

//! sums = values + earlier, and then earlier = values.
void add_and_keep(const float* values, std::size_t count, float* earlier, float* sums);

/*!
 * \brief The highest sums of 2, 4, 8 and so on neighbours, each overlapping the next by half.
 *
 * `count` is a power of two. `halved` gets the count / 2 sums of two that do not overlap, then
 * those of four, and so on.
 */
void box_peaks(const float* cells, std::size_t count, float* halved, float* peaks);

//! The value that sorting would put at `rank`. It compares all pairs, so it suits a few dozen.
float ranked(const float* values, std::size_t count, std::size_t rank);

} // namespace gr::kernelsense::simd
