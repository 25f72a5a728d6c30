#include "kernels/whole_gram.h"

#include "base/parallel.h"

namespace gr::kernelsense {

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

template <class T>
doubles quadratic_forms(const matrix<double>& gram, const matrix<double>& weights)
{
    const index_t size = gram.rows();
    const index_t band = size < 2048 ? 48 : 192;
    const double scale = std::max(gram.diagonal().cwiseAbs().maxCoeff(), 1e-300);
    const matrix<T>& by_split = weights.cast<T>();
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
