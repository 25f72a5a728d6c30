#include "stats/linear_time.h"

#include "kernels/gram.h"

namespace gr::kernelsense {

paired_kernel pairs_in(const matrix<double>& gram)
{
    return [&gram](index_t a, index_t b, index_t step, index_t count) {
        return doubles(doubles::NullaryExpr(
            count, [&](index_t i) { return gram(a + i * step, b + i * step); }));
    };
}

paired_kernel pairs_of(const kernel& k, const matrix<double>& pooled)
{
    return [k, &pooled](index_t a, index_t b, index_t step, index_t count) {
        // The diagonal of one tile at a time: wasteful, but still faster than scalar code.
        constexpr index_t tile = 6;
        const auto rows = [&](index_t first, index_t size) {
            return rows_view<double>(&pooled(first, 0), size, pooled.cols(),
                                     step * pooled.cols());
        };
        gram_columns<double> columns(k);
        Eigen::Matrix<double, tile, tile> square;
        doubles values(count);
        for (index_t i = 0; i < count; i += tile) {
            const index_t size = std::min(tile, count - i);
            columns.assign(rows(b + i * step, size));
            columns.evaluate(rows(a + i * step, size), square.data(), tile);
            values.segment(i, size) = square.diagonal().head(size);
        }
        return values;
    };
}

doubles linear_time_terms(const paired_kernel& k, index_t first_size, index_t second_size,
                          bool apart)
{
    const index_t count = std::min(first_size, second_size) / 2;
    const index_t step = apart ? 1 : 2;
    const index_t partner = apart ? count : 1;
    const index_t y = first_size;
    return k(0, partner, step, count) + k(y, y + partner, step, count) -
           k(0, y + partner, step, count) - k(partner, y, step, count);
}

} // namespace gr::kernelsense
