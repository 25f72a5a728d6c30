#include "stats/resampling.h"

#include <numeric>

namespace gr::kernelsense {
namespace {

splits in_blocks(index_t first_size, index_t second_size, index_t block)
{
    splits s;
    s.edges = { 0 };
    std::array<index_t, 2> counts{};
    for (const int sample : { 0, 1 }) {
        const index_t size = sample == 0 ? first_size : second_size;
        const index_t start = s.edges.back();
        counts[sample] = std::max<index_t>(1, size / block);
        for (index_t u = 1; u <= counts[sample]; ++u) {
            s.edges.push_back(start + u * size / counts[sample]);
        }
    }
    s.first = matrix<double>::Zero(1, counts[0] + counts[1]);
    s.first.leftCols(counts[0]).setOnes();
    s.second = 1 - s.first.array();
    return s;
}

} // namespace

splits splits::observed(index_t first_size, index_t second_size)
{
    return in_blocks(first_size, second_size, 1);
}

column<double> splits::block_sizes() const
{
    return (array_of(edges).tail(blocks()) - array_of(edges).head(blocks())).cast<double>();
}

matrix<double> splits::block_sums(const matrix<double>& rows) const
{
    matrix<double> sums = matrix<double>::Zero(blocks(), rows.cols());
    for (index_t u = 0; u < blocks(); ++u) {
        for (index_t i = edges[u]; i < edges[u + 1]; ++i) {
            sums.row(u) += rows.row(i);
        }
    }
    return sums;
}

matrix<double> splits::by_vector(const matrix<double>& counts) const
{
    matrix<double> each(counts.rows(), edges.back());
    for (index_t row = 0; row < counts.rows(); ++row) {
        for (index_t u = 0; u < blocks(); ++u) {
            each.row(row)
                .segment(edges[u], edges[u + 1] - edges[u])
                .setConstant(counts(row, u));
        }
    }
    return each;
}

index_t block_length(const memory& m, index_t first_size, index_t second_size)
{
    // Blocks of 25 lengths miss 4% of the variance. Ten blocks are the fewest that can give a
    // p-value under 0.01, and the smaller sample must hold one.
    const index_t longest =
        std::min({ (first_size + second_size) / 10, first_size, second_size });
    index_t block =
        std::clamp<index_t>(std::lround(25 * m.length), 1, std::max<index_t>(1, longest));
    const auto ways = [&] {
        const index_t a = first_size / block;
        const index_t b = second_size / block;
        return std::lgamma(a + b + 1) - std::lgamma(a + 1) - std::lgamma(b + 1);
    };
    while (block > 1 && ways() < std::log(200)) {
        --block;
    }
    return block;
}

double resampled_p_value(const split_ranking& rank, index_t first_size, index_t second_size,
                         index_t block, bool with_replacement, std::size_t resamples,
                         random_source& random)
{
    splits s = in_blocks(first_size, second_size, block);
    const double observed = rank(s)[0];
    const auto first_blocks = static_cast<index_t>(s.first.sum());
    std::vector<index_t> order(s.blocks());
    std::iota(order.begin(), order.end(), 0);

    const std::size_t batch = order.size() < 1024 ? 128 : 512;
    std::size_t reached = 1;
    for (std::size_t done = 0; done < resamples; done += batch) {
        s.first = s.second =
            matrix<double>::Zero(std::min(batch, resamples - done), order.size());
        for (index_t row = 0; row < s.first.rows(); ++row) {
            if (!with_replacement) {
                random.shuffle(order);
            }
            for (index_t u = 0; u < s.blocks(); ++u) {
                (u < first_blocks ? s.first : s.second)(
                    row, with_replacement ? random.below(order.size()) : order[u]) += 1;
            }
        }
        const doubles values = rank(s);
        reached += std::ranges::count_if(
            values, [&](double value) { return reaches(value, observed); });
    }
    return static_cast<double>(reached) / (resamples + 1);
}

} // namespace gr::kernelsense
