#include "kernels/factor.h"

#include "base/parallel.h"
#include <Eigen/Cholesky>

namespace gr::kernelsense {
namespace {

matrix<double> times_transposed(const matrix<double>& a, const matrix<double>& b)
{
    return row_products(view_of(a), view_of(b));
}

} // namespace

matrix<double> full_gram(const kernel& k, rows_view<double> rows)
{
    const auto size = static_cast<index_t>(rows.rows);
    matrix<double> gram(size, size);
    gram_columns<double>(k, rows).evaluate(rows, gram.data(), size, true);
    constexpr index_t block = 32; // mirrored a block at a time, to stay in cache
    for (index_t row = 0; row < size; row += block) {
        for (index_t col = row; col < size; col += block) {
            for (index_t i = row; i < std::min(size, row + block); ++i) {
                for (index_t j = std::max(col, i + 1); j < std::min(size, col + block); ++j) {
                    gram(i, j) = gram(j, i);
                }
            }
        }
    }
    return gram;
}

gram_factor::gram_factor(const matrix<double>& gram, index_t most_rank)
{
    const index_t size = gram.rows();
    matrix<double> columns(std::min(most_rank, size), size);
    column<double> left = gram.diagonal();
    column<double> explained(size);
    const double negligible = 1e-12 * std::max(left.maxCoeff(), 0.0);
    index_t rank = 0;
    for (index_t pivot = 0; left.maxCoeff(&pivot) > negligible && rank < columns.rows();
         ++rank) {
        const column<double> weights = columns.col(pivot).head(rank);
        simd::combine_rows(view_of(columns).slice(0, rank), weights.data(), explained.data());
        columns.row(rank) = (gram.row(pivot) - explained.transpose()) / std::sqrt(left[pivot]);
        left -= columns.row(rank).transpose().cwiseAbs2();
        pivots.push_back(pivot);
    }
    complete = left.maxCoeff() <= negligible;
    features = rank > 0 ? matrix<double>(columns.topRows(rank).transpose())
                        : matrix<double>::Zero(size, 1);
}

// NOLINTNEXTLINE(misc-no-recursion): by halves
matrix<double> inverse_factor(const matrix<double>& positive)
{
    const index_t size = positive.rows();
    if (size <= 32) {
        const Eigen::LLT<matrix<double>> factor(positive);
        require(factor.info() == Eigen::Success,
                "the matrix to invert is not positive definite: raise gamma, or check the Gram "
                "matrix");
        return factor.matrixL().solve(matrix<double>::Identity(size, size));
    }
    const index_t half = size / 2;
    const index_t rest = size - half;
    const matrix<double> first = inverse_factor(positive.topLeftCorner(half, half));
    // Each product has its triangular factor on the left, where the tile skips the zeros.
    const matrix<double> below =
        times_transposed(first, positive.bottomLeftCorner(rest, half)).transpose();
    const matrix<double> second = inverse_factor(positive.bottomRightCorner(rest, rest) -
                                                 full_gram(kernel::linear(), view_of(below)));
    matrix<double> inverse(size, size);
    inverse << first, matrix<double>::Zero(half, rest),
        -times_transposed(second, times_transposed(first.transpose(), below)), second;
    return inverse;
}

matrix<double> whitened(const matrix<double>& features, double ridge)
{
    matrix<double> covariance =
        full_gram(kernel::linear(), view_of(matrix<double>(features.transpose())));
    covariance.diagonal().array() += ridge;
    return times_transposed(features, inverse_factor(covariance));
}

matrix<double> smoother(const matrix<double>& gram, double ridge)
{
    // A small ridge would swamp a direct inverse in rounding error, so low rank is used as
    // such.
    const gram_factor factor(gram, std::max<index_t>(128, gram.rows() / 8));
    if (factor.complete) {
        return full_gram(kernel::linear(), view_of(whitened(factor.features, ridge)));
    }
    matrix<double> result = gram;
    result.diagonal().array() += ridge;
    result = full_gram(kernel::linear(),
                       view_of(matrix<double>(inverse_factor(result).transpose())));
    result *= -ridge;
    result.diagonal().array() += 1;
    return result;
}

template <class T>
doubles quadratic_forms(const matrix<double>& gram, const matrix<double>& weights)
{
    const index_t size = gram.rows();
    const index_t band = size < 2048 ? 48 : 192;
    const double scale = std::max(gram.diagonal().cwiseAbs().maxCoeff(), 1e-300);
    const matrix<T> by_split = weights.cast<T>();
    const gram_columns<T> columns(kernel::linear(), view_of(by_split));
    matrix<double> parts((size + band - 1) / band, weights.rows());
    in_parallel(parts.rows(), [&](index_t part, std::size_t) {
        const index_t first = part * band;
        const index_t count = std::min(band, size - first);
        matrix<T> lower = (gram.block(first, 0, count, first + count) * (2 / scale)).cast<T>();
        lower.rightCols(count) /= 2; // the square on the diagonal has no mirror image
        const matrix<T> products = columns.evaluate(view_of(lower)).transpose();
        parts.row(part) = products.cwiseProduct(by_split.middleCols(first, count))
                              .rowwise()
                              .sum()
                              .template cast<double>();
    });
    return scale * parts.colwise().sum();
}

template doubles quadratic_forms<float>(const matrix<double>&, const matrix<double>&);
template doubles quadratic_forms<double>(const matrix<double>&, const matrix<double>&);

void center(matrix<double>& gram)
{
    const column<double> means = gram.rowwise().mean();
    const double overall = means.mean();
    // Equal vectors leave only rounding error, which must not be tested as if it were data.
    if (gram.diagonal().mean() - overall <= 1e-14 * std::abs(overall)) {
        gram.setZero();
        return;
    }
    for (index_t i = 0; i < gram.rows(); ++i) {
        gram.row(i).array() -= means.transpose().array() + (means[i] - overall);
    }
}

} // namespace gr::kernelsense
