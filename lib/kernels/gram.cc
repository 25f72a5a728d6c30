#include "kernels/gram.h"

#include "base/parallel.h"

namespace gr::kernelsense {
namespace {

template <class T>
std::size_t padded(std::size_t count)
{
    return (count + simd::panel_width<T> - 1) / simd::panel_width<T> * simd::panel_width<T>;
}

//! Rows are worked on this many at a time, to stay in cache.
constexpr std::size_t row_batch = 192;

//! Transposes rows into the columns from `first` on, in panels that lie `spacing` apart.
template <class T>
void pack(rows_view<T> y, T* panels, std::size_t first, std::size_t spacing)
{
    constexpr std::size_t width = simd::panel_width<T>;
    constexpr std::size_t side =
        16 / sizeof(T); // a square this size is transposed in registers
    using square = Eigen::Matrix<T, side, side, Eigen::RowMajor>;
    for (std::size_t j = 0; j < y.rows;) {
        const std::size_t col = first + j;
        T* place = panels + col / width * spacing * width * y.cols + col % width;
        const std::size_t count = col % side == 0 && j + side <= y.rows ? side : 1;
        std::size_t k = 0;
        for (; count == side && k + side <= y.cols; k += side) {
            square block = Eigen::Map<const square, 0, Eigen::OuterStride<>>(
                y.row(j) + k, Eigen::OuterStride<>(y.stride));
            block.transposeInPlace();
            Eigen::Map<square, 0, Eigen::OuterStride<width>>(place + k * width) = block;
        }
        for (; k < y.cols; ++k) {
            for (std::size_t i = 0; i < count; ++i) {
                place[k * width + i] = y.row(j + i)[k];
            }
        }
        j += count;
    }
}

//! Leaves out the first and last coordinates if they are zero in every row, which halves the
//! work on a triangular matrix.
template <class T>
void skip_zero_ends(simd::tile_job<T>& job)
{
    const auto is_zero = [&](std::size_t k) {
        return (matrix_of(job.x).col(k).array() == 0).all();
    };
    while (job.x.cols > 1 && is_zero(job.x.cols - 1)) {
        --job.x.cols;
    }
    for (; job.x.cols > 1 && is_zero(0); --job.x.cols) {
        ++job.x.data;
        job.panels += simd::panel_width<T>;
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
typename gram_columns<T>::prepared_rows gram_columns<T>::prepare(rows_view<T> rows) const
{
    if (d_job.how != simd::finish::gaussian && d_job.how != simd::finish::chi2) {
        return { {}, {}, rows };
    }
    prepared_rows made{ matrix<T>(rows.rows, rows.cols), column<T>(rows.rows), {} };
    simd::center_rows(rows, d_origin.data(), d_scale, made.moved.data(), made.terms.data());
    made.rows = view_of(made.moved);
    return made;
}

template <class T>
void gram_columns<T>::assign(rows_view<T> y)
{
    d_size = 0;
    d_job.depth = y.cols;
    if (d_job.how == simd::finish::gaussian) {
        // Distances are found from products, which cancel badly far from the origin. A median
        // of three is a nearby origin that one wild vector cannot drag away.
        const auto a = matrix_of(y).row(0);
        const auto b = matrix_of(y).row(y.rows / 2);
        const auto c = matrix_of(y).row(y.rows - 1);
        d_origin = a.cwiseMin(b).cwiseMax(a.cwiseMax(b).cwiseMin(c));
    } else if (d_job.how == simd::finish::chi2) {
        d_origin.setZero(y.cols);
    }
    append(y);
}

template <class T>
void gram_columns<T>::append(rows_view<T> y)
{
    // Past the last column the panels may hold old values, whose results are never stored.
    const std::size_t copies = d_job.how == simd::finish::modulus_power ? 2 : 1;
    d_panels.resize(std::max(d_panels.size(), padded<T>(d_size + y.rows) * y.cols * copies));
    d_column_terms.resize(padded<T>(d_size + y.rows));
    in_parallel((y.rows + row_batch - 1) / row_batch, [&](std::size_t batch, std::size_t) {
        const std::size_t first = batch * row_batch;
        const prepared_rows part = prepare(y.slice(first, std::min(row_batch, y.rows - first)));
        std::copy(part.terms.begin(), part.terms.end(),
                  d_column_terms.begin() + d_size + first);
        pack(part.rows, d_panels.data(), d_size + first, copies);
        if (copies == 2) {
            pack(view_of(quarter_turn(part.rows)),
                 d_panels.data() + simd::panel_width<T> * y.cols, d_size + first, copies);
        }
    });
    d_size += y.rows;
}

template <class T>
void gram_columns<T>::evaluate_part(rows_view<T> x, std::size_t first, std::size_t end, T* out,
                                    std::size_t out_stride, bool lower_only) const
{
    const auto do_rows = [&](std::size_t row, std::size_t count) {
        const prepared_rows part = prepare(x.slice(row, std::min(count, x.rows - row)));
        simd::tile_job<T> job = d_job;
        job.x = part.rows;
        job.row_terms = part.terms.data();
        job.panels = d_panels.data();
        job.column_terms = d_column_terms.data();
        job.first_column = first - first % simd::panel_width<T>;
        job.columns = end;
        job.diagonal = lower_only ? std::optional(row) : std::nullopt;
        job.out = out + row * out_stride;
        job.out_stride = out_stride;
        if (job.how == simd::finish::product && x.cols > row_batch) {
            skip_zero_ends(job);
        }
        simd::gram_tiles(job);
    };
    constexpr std::size_t worth_a_thread = 8'000'000; // multiply-adds
    if (x.rows * (end - first) * (x.cols + 16) < worth_a_thread) {
        return do_rows(0, x.rows);
    }
    const std::size_t each = std::min(row_batch, (x.rows / threads() / 6 + 1) * 6);
    in_parallel((x.rows + each - 1) / each,
                [&](std::size_t batch, std::size_t) { do_rows(batch * each, each); });
}

template <class T>
matrix<T> gram_columns<T>::evaluate(rows_view<T> x) const
{
    matrix<T> out(x.rows, size());
    evaluate(x, out.data(), size());
    return out;
}

template <class T>
void symmetric_gram<T>::assign(const gram_columns<T>& columns, rows_view<T> x)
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

template <class T>
matrix<T> scatter(rows_view<T> rows, const column<T>& weights, bool iq)
{
    // The tile sums over the rows here, so both of its sides are read as they lie.
    constexpr std::size_t width = simd::panel_width<T>;
    const std::size_t dims = rows.cols;
    matrix<T> sum = matrix<T>::Zero(dims, dims);
    matrix<T> part_sum = sum;
    const std::size_t depth = std::min(rows.rows, row_batch);
    volk::vector<T> panels(padded<T>(dims) * depth);
    simd::tile_job<T> job;
    job.x_step = rows.stride;
    job.panels = panels.data();
    job.depth = depth;
    job.columns = job.out_stride = dims;
    job.diagonal = 0;
    job.out = part_sum.data();
    for (std::size_t first = 0; first < rows.rows; first += depth) {
        const std::size_t count = std::min(depth, rows.rows - first);
        for (std::size_t i = 0; i < count; ++i) {
            const T weight = weights.size() > 0 ? weights[first + i] : 1;
            for (std::size_t k = 0; k < dims; k += width) {
                using stretch = Eigen::Array<T, width, 1>;
                T* place = &panels[k * depth + i * width];
                const T* values = rows.row(first + i) + k;
                if (k + width <= dims) {
                    stretch::Map(place) = weight * stretch::Map(values);
                } else {
                    column<T>::Map(place, dims - k) = weight * column<T>::Map(values, dims - k);
                }
            }
        }
        job.x = { rows.row(first), dims, count, 1 };
        simd::gram_tiles(job);
        sum += part_sum;
    }
    sum.template triangularView<Eigen::StrictlyUpper>() = sum.transpose();
    if (iq) {
        const matrix<T> half_turned = quarter_turn(view_of(sum)).transpose();
        sum += quarter_turn(view_of(half_turned));
    }
    return sum;
}

template matrix<float> scatter(rows_view<float>, const column<float>&, bool);
template matrix<double> scatter(rows_view<double>, const column<double>&, bool);
template class gram_columns<float>;
template class gram_columns<double>;
template class symmetric_gram<float>;
template class symmetric_gram<double>;

} // namespace gr::kernelsense
