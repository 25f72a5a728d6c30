#pragma once

#include "base/require.h"

#include <gnuradio/kernelsense/views.h>

#include <Eigen/Core>

#include <algorithm>
#include <numbers>
#include <optional>
#include <vector>

// Eigen's types under short names, and the bridges between them and the public views.
namespace gr::kernelsense {

using index_t = Eigen::Index;
template <class T>
using matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <class T>
using column = Eigen::Matrix<T, Eigen::Dynamic, 1>;
using floats = Eigen::ArrayXf;
using doubles = Eigen::ArrayXd;
using complexes = Eigen::ArrayXcf;

using std::numbers::pi;

// Floors for a divisor that may be zero, with room to spare above underflow.
constexpr double least_double = 1e-300;
constexpr float least_float = 1e-37F;

inline double decibels(double power_ratio) { return 10 * std::log10(power_ratio); }
inline double power_ratio(double decibels) { return std::pow(10, decibels / 10); }

template <class T>
rows_view<T> view_of(const matrix<T>& m)
{
    return rows_view<T>(m.data(), m.rows(), m.cols());
}

template <class T>
auto matrix_of(rows_view<T> v)
{
    return Eigen::Map<const matrix<T>, 0, Eigen::OuterStride<>>(v.data, v.rows, v.cols,
                                                                Eigen::OuterStride<>(v.stride));
}

template <class T>
auto array_of(const std::vector<T>& v)
{
    return Eigen::Map<const Eigen::Array<T, Eigen::Dynamic, 1>>(v.data(), v.size());
}

inline auto array_of(sample_view v) { return Eigen::Map<const floats>(v.data, v.floats()); }

template <class Dense>
auto vector_of(const Dense& values)
{
    const auto& plain = values.eval();
    return std::vector<typename Dense::Scalar>(plain.data(), plain.data() + plain.size());
}

//! The order statistic nearest to `fraction` of the way up. There must be a value.
template <class Values>
double quantile(Values values, double fraction)
{
    const auto count = static_cast<index_t>(values.size());
    auto* at = values.data() + std::min(count - 1, static_cast<index_t>(fraction * count));
    std::nth_element(values.data(), at, values.data() + count);
    return *at;
}

//! At most `most` rows, evenly spread.
template <class T>
matrix<T> spread_rows(rows_view<T> rows, std::size_t most)
{
    const std::size_t count = std::min(rows.rows, most);
    matrix<T> picked(count, rows.cols);
    for (std::size_t i = 0; i < count; ++i) {
        picked.row(i) = matrix_of(rows).row(i * rows.rows / count);
    }
    return picked;
}

template <class T>
void require_vectors(rows_view<T> x, const char* name, std::size_t least_rows = 1)
{
    require(x.rows >= least_rows && x.cols > 0,
            "{} needs at least {} vectors, in rows, but is {} by {}", name, least_rows, x.rows,
            x.cols);
    // Unlike allFinite(), a sum is vectorised.
    require((matrix_of(x) * 0).rowwise().sum().sum() == 0, "{} holds NaN or infinity", name);
}

template <class T>
void require_comparable(rows_view<T> x, rows_view<T> y)
{
    require_vectors(x, "x");
    require_vectors(y, "y");
    require(x.cols == y.cols, "x has {} columns but y has {}", x.cols, y.cols);
}

//! The values moved up a circle by `shift` places, which is under their number.
inline floats rotated(const floats& values, index_t shift)
{
    floats moved(values.size());
    moved << values.tail(shift), values.head(values.size() - shift);
    return moved;
}

//! Index `i` on a circle of `size` places.
inline index_t wrap(index_t i, index_t size) { return (i % size + size) % size; }

} // namespace gr::kernelsense
