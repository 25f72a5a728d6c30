#include "kernels/factor.h"

#include <Eigen/Cholesky>

namespace gr::kernelsense {
namespace {

//! As row_products(), for operands that are expressions.
matrix<double> times_transposed(const matrix<double>& a, const matrix<double>& b)
{
    return row_products(view_of(a), view_of(b));
}

} // namespace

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

} // namespace gr::kernelsense
