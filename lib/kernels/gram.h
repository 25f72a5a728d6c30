#pragma once

#include "base/dense.h"
#include "simd/simd.h"

#include <gnuradio/kernelsense/kernel.h>

#include <volk/volk_alloc.hh>

namespace gr::kernelsense {

//! The right-hand vectors of a Gram matrix, packed once for the SIMD tile.
template <class T>
class gram_columns
{
public:
    //! With `iq`, rows are interleaved IQ frames. A radial kernel must have its sigma.
    explicit gram_columns(const kernel& k, rows_view<T> y = {}, bool iq = false);

    void assign(rows_view<T> y);
    void append(rows_view<T> y);
    std::size_t size() const { return d_size; }

    //! Writes k(x_i, y_j) to out[i * out_stride + j]. Short rows count as padded with zeros if
    //! the kernel is linear.
    void evaluate(rows_view<T> x, T* out, std::size_t out_stride, bool lower_only = false) const
    {
        evaluate_part(x, 0, size(), out, out_stride, lower_only);
    }
    matrix<T> evaluate(rows_view<T> x) const;
    //! The same for j from `first`, or a little before it, up to `end`.
    void evaluate_part(rows_view<T> x, std::size_t first, std::size_t end, T* out,
                       std::size_t out_stride, bool lower_only = false) const;

private:
    //! Rows as the tile takes them: for a radial kernel, moved and scaled.
    struct prepared_rows {
        matrix<T> moved;
        column<T> terms;
        rows_view<T> rows;
    };

    prepared_rows prepare(rows_view<T> rows) const;

    simd::tile_job<T> d_job;
    std::size_t d_size = 0;
    T d_scale = 1;
    volk::vector<T> d_panels;
    std::vector<T> d_column_terms;
    Eigen::RowVectorX<T> d_origin;
};

//! x y', by the SIMD tile.
template <class T>
matrix<T> row_products(rows_view<T> x, rows_view<T> y)
{
    return gram_columns<T>(kernel::linear(), y).evaluate(x);
}

//! A Gram matrix of vectors with themselves, of which only half is computed and stored.
template <class T>
class symmetric_gram
{
public:
    //! `columns` must hold the same vectors as `x`.
    void assign(const gram_columns<T>& columns, rows_view<T> x);
    void apply(const T* v, T* out);

private:
    std::size_t d_size = 0;
    std::size_t d_stride = 0;
    volk::vector<T> d_lower;
    volk::vector<T> d_in;
    volk::vector<T> d_out;
};

//! The sum of weights[i] y_i y_i^H, or with no weights of y_i y_i^H. For IQ it is the real
//! matrix that acts on interleaved rows.
template <class T>
matrix<T> scatter(rows_view<T> rows, const column<T>& weights = {}, bool iq = false);

//! Multiplies each interleaved IQ row by the imaginary unit.
template <class T>
matrix<T> quarter_turn(rows_view<T> rows)
{
    matrix<T> turned(rows.rows, rows.cols);
    for (std::size_t i = 0; i < rows.rows; ++i) {
        for (std::size_t k = 0; k < rows.cols; k += 2) {
            turned(i, k) = -rows.row(i)[k + 1];
            turned(i, k + 1) = rows.row(i)[k];
        }
    }
    return turned;
}

} // namespace gr::kernelsense
