#include "sensing/loud_part.h"

#include "dsp/sample_sums.h"

namespace gr::kernelsense {

span loud_part(sample_view window)
{
    constexpr index_t most_blocks = 128;
    constexpr index_t least_each = 32;
    constexpr double plain_step =
        10; // deviations of a block's power, of which noise spans five
    const auto size = static_cast<index_t>(window.size);
    const index_t blocks = std::clamp<index_t>(size / least_each, 1, most_blocks);
    const auto place = [&](index_t block) { return block * size / blocks; };
    const auto power = [&](index_t block) {
        return mean_power(window.slice(place(block), place(block + 1) - place(block)));
    };
    const doubles powers = doubles::NullaryExpr(blocks, power) + least_double;
    const double step = std::log(powers.maxCoeff() / powers.minCoeff());
    if (!(step * std::sqrt(1.0 * size / blocks) > plain_step)) {
        return { 0, size };
    }
    const double between = powers.minCoeff() * std::exp(step / 2);
    const std::vector<span> loud =
        runs_where(blocks, [&](index_t i) { return powers[i] > between; });
    return { place(loud.front().first), place(loud.back().end) };
}

} // namespace gr::kernelsense
