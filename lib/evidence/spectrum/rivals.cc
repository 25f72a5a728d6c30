#include "evidence/spectrum/rivals.h"

#include "stats/laws.h"

#include <numeric>

namespace gr::kernelsense {
namespace {

constexpr index_t stretches = 4; // on each side

//! How far peaks of one width stand above the higher of their two sides, so that an edge is
//! none.
class prominence
{
public:
    prominence(const observation& seen, span view, index_t width, index_t side)
        : d_view(view), d_width(width), d_side(side), d_sums(view.size() + 1)
    {
        d_sums << 0, seen.window.psd.segment(view.first, view.size()).cast<double>();
        if (seen.noise.power) { // a recording has told the receiver's spurs from a stranger's
            d_sums.tail(view.size()) *=
                seen.noise.line_floor.segment(view.first, view.size()).inverse().cast<double>();
        }
        std::partial_sum(d_sums.begin(), d_sums.end(), d_sums.begin());
    }

    double highest_in(span bins) const
    {
        const index_t step = std::max<index_t>(1, d_width / 4);
        double highest = 0;
        for (index_t bin = bins.first; bin < bins.end; bin += step) {
            const index_t first = bin - d_width / 2;
            const double beside =
                std::max(mean_of(first - d_side, d_side), mean_of(first + d_width, d_side));
            highest = std::max(highest, mean_of(first, d_width) / (beside + least_double));
        }
        return highest;
    }

private:
    double mean_of(index_t first, index_t count) const
    {
        const index_t low = std::clamp<index_t>(first - d_view.first, 0, d_view.size());
        const index_t end = std::clamp<index_t>(first + count - d_view.first, 0, d_view.size());
        return (d_sums[end] - d_sums[low]) / std::max<index_t>(1, end - low);
    }

    span d_view;
    index_t d_width;
    index_t d_side;
    doubles d_sums;
};

//! The bins of the first pilot, or else those that hold most of the shape.
span own_bins(const spectral_plan& plan, index_t offset)
{
    if (!plan.pilots.empty()) {
        const index_t bin = (plan.pilots[0].position + plan.offsets[offset]) / 2;
        return { bin, bin + 2 };
    }
    const floats shape = plan.shape_at(plan.cell_shifts[plan.offset_cell[offset]]);
    const float high = shape.maxCoeff() / 4;
    const std::vector<span> runs =
        runs_where(plan.cells, [&](index_t i) { return shape[i] >= high; });
    return { runs.front().first * plan.cell_bins, runs.back().end * plan.cell_bins };
}

} // namespace

bool has_rivals(const spectral_plan& plan, const observation& seen, index_t offset)
{
    constexpr index_t least_stretch = 128; // bins, so that its sides are known to an eighth
    constexpr double by_chance = 0.02;     // that a stretch of noise counts
    constexpr double comparable = 3;       // a rival is no more times lower than the match
    constexpr index_t fewest = 3;
    const index_t bins = plan.cells * plan.cell_bins;
    const index_t width = plan.pilots.empty() && !plan.has_comb
                              ? std::max<index_t>(1, std::lround(plan.width * plan.cell_bins))
                              : 1;
    const index_t length =
        std::max({ least_stretch, 3 * width,
                   std::min(plan.ranges[0].count / 2, bins / (2 * stretches)) });
    const span own = own_bins(plan, offset);
    const index_t reach = (stretches + 1) * length;
    const prominence peaks(
        seen, { std::max<index_t>(0, own.first - reach), std::min(bins, own.end + reach) },
        width, length / 2);
    const double tries = width == 1 ? length : 2.0 * length / width;
    // The sides have an error of their own, which taking the higher one about makes up for.
    const double limit =
        std::max(power_tail_point(1.0 * width * plan.segments, by_chance / tries),
                 1 + (peaks.highest_in(own) - 1) / comparable);
    index_t in_view = 0;
    index_t rivals = 0;
    for (index_t k = 0; k < stretches; ++k) {
        for (const index_t first :
             { own.first - width - 1 - (k + 1) * length, own.end + width + 1 + k * length }) {
            if (first >= 0 && first + length <= bins) {
                ++in_view;
                rivals += peaks.highest_in({ first, first + length }) > limit ? 1 : 0;
            }
        }
    }
    return rivals >= fewest && 2 * rivals >= in_view;
}

} // namespace gr::kernelsense
