#include "kernels/gram.h"

namespace gr::kernelsense {
namespace {

template <class T>
std::size_t padded(std::size_t count)
{
    return (count + simd::panel_width<T> - 1) / simd::panel_width<T> * simd::panel_width<T>;
}

//! Transposes rows into panels that lie `spacing` panels apart.
template <class T>
void pack(rows_view<T> y, T* panels, std::size_t spacing)
{
    constexpr std::size_t width = simd::panel_width<T>;
    // Floats are transposed in registers, four by four.
    using square = Eigen::Matrix<T, 4, 4, Eigen::RowMajor>;
    const std::size_t whole_rows = sizeof(T) == 4 ? y.rows - y.rows % 4 : 0;
    const std::size_t whole_cols = y.cols - y.cols % 4;
    for (std::size_t j = 0; j < y.rows; ++j) {
        T* place = panels + j / width * spacing * width * y.cols + j % width;
        for (std::size_t k = 0; k < whole_cols && j % 4 == 0 && j < whole_rows; k += 4) {
            square block = Eigen::Map<const square, 0, Eigen::OuterStride<>>(
                y.row(j) + k, Eigen::OuterStride<>(y.stride));
            block.transposeInPlace();
            Eigen::Map<square, 0, Eigen::OuterStride<width>>(place + k * width) = block;
        }
        const T* row = y.row(j);
        for (std::size_t k = j < whole_rows ? whole_cols : 0; k < y.cols; ++k) {
            place[k * width] = row[k];
        }
    }
}

} // namespace

template <class T>
gram_columns<T>::gram_columns(const kernel& k, rows_view<T> y, bool iq)
{
    d_job.degree = k.degree();
    d_job.offset = static_cast<T>(k.offset());
    const double sigma = k.is_radial() ? k.sigma().value() : 1.0;
    if (k.kind() == kernel::family::polynomial) {
        d_job.how =
            iq && k.degree() % 2 == 0 ? simd::finish::modulus_power : simd::finish::power;
    } else if (k.kind() == kernel::family::gaussian) {
        d_job.how = simd::finish::gaussian;
        d_scale = static_cast<T>(1 / sigma);
    } else if (k.kind() == kernel::family::chi2) {
        d_job.how = simd::finish::chi2;
        d_scale = static_cast<T>(1 / (sigma * sigma));
    }
    if (y.rows > 0) {
        assign(y);
    }
}

template <class T>
void gram_columns<T>::assign(rows_view<T> y)
{
    d_size = y.rows;
    if (d_job.how == simd::finish::gaussian) {
        // Distances are found from products, which cancel badly far from the origin. A median
        // of three is a nearby origin that one wild vector cannot drag away.
        const auto a = matrix_of(y).row(0);
        const auto b = matrix_of(y).row(y.rows / 2);
        const auto c = matrix_of(y).row(y.rows - 1);
        d_origin = a.cwiseMin(b).cwiseMax(a.cwiseMax(b).cwiseMin(c));
        d_rows = (matrix_of(y).rowwise() - d_origin.row(0)) * d_scale;
        d_column_terms.assign(padded<T>(y.rows), 0);
        Eigen::Map<column<T>>(d_column_terms.data(), y.rows) =
            d_rows.rowwise().squaredNorm() / T(-2);
        y = view_of(d_rows);
    } else if (d_job.how == simd::finish::chi2) {
        d_rows = matrix_of(y) * d_scale;
        y = view_of(d_rows);
    }
    const std::size_t copies = d_job.how == simd::finish::modulus_power ? 2 : 1;
    const std::size_t last_panel = simd::panel_width<T> * y.cols * copies;
    d_panels.resize(padded<T>(y.rows) * y.cols * copies);
    std::fill(d_panels.end() - last_panel, d_panels.end(), T(0));
    pack(y, d_panels.data(), copies);
    if (copies == 2) {
        pack(view_of(quarter_turn(y)), d_panels.data() + simd::panel_width<T> * y.cols, copies);
    }
}

template <class T>
void gram_columns<T>::evaluate_part(rows_view<T> x, std::size_t first, std::size_t end, T* out,
                                    std::size_t out_stride, bool lower_only)
{
    if (d_job.how == simd::finish::gaussian) {
        d_rows = (matrix_of(x).rowwise() - d_origin.row(0)) * d_scale;
        d_row_terms = d_rows.rowwise().squaredNorm() / T(-2);
        x = view_of(d_rows);
    } else if (d_job.how == simd::finish::chi2) {
        d_rows = matrix_of(x) * d_scale;
        x = view_of(d_rows);
    }
    d_job.x = x;
    d_job.first_column = first - first % simd::panel_width<T>;
    d_job.columns = end;
    d_job.row_terms = d_row_terms.data();
    d_job.panels = d_panels.data();
    d_job.column_terms = d_column_terms.data();
    d_job.lower_only = lower_only;
    d_job.out = out;
    d_job.out_stride = out_stride;
    simd::gram_tiles(d_job);
}

template <class T>
matrix<T> gram_columns<T>::evaluate(rows_view<T> x)
{
    matrix<T> out(x.rows, size());
    evaluate(x, out.data(), size());
    return out;
}

template <class T>
void symmetric_gram<T>::assign(gram_columns<T>& columns, rows_view<T> x)
{
    if (x.rows != d_size) {
        d_size = x.rows;
        // The extra panel keeps rows from sharing cache sets when the size is a power of two.
        d_stride =
            padded<T>(d_size) + (padded<T>(d_size) % 256 == 0 ? simd::panel_width<T> : 0);
        d_lower.assign(padded<T>(d_size) * d_stride, 0);
        d_in.assign(d_stride, 0);
        d_out.assign(d_stride, 0);
    }
    columns.evaluate(x, d_lower.data(), d_stride, true);
    // Tiles overhang the diagonal. Trim them so that the whole matrix is L + L'.
    for (std::size_t i = 0; i < d_size; ++i) {
        T* row = d_lower.data() + i * d_stride;
        row[i] /= 2;
        std::fill(row + i + 1, row + padded<T>(i + 1), T(0));
    }
}

template <class T>
void symmetric_gram<T>::apply(const T* v, T* out)
{
    std::copy_n(v, d_size, d_in.data());
    simd::symmetric_product(rows_view<T>(d_lower.data(), d_size, d_size, d_stride), d_in.data(),
                            d_out.data());
    std::copy_n(d_out.data(), d_size, out);
}

template class gram_columns<float>;
template class gram_columns<double>;
template class symmetric_gram<float>;
template class symmetric_gram<double>;

} // namespace gr::kernelsense
