#include "scan/ladder.h"

#include "simd/simd.h"
#include "stats/laws.h"
#include "stats/quadratic_law.h"

namespace gr::kernelsense {
namespace {

constexpr index_t heights = 11;     // 1 to 1,024 rows
constexpr index_t block_height = 4; // the index of a block's own
static_assert(scan_plane::block_rows == 1 << block_height);
constexpr index_t blocks_in_view = scan_plane::kept_rows / scan_plane::block_rows;
constexpr index_t tile_bins = 32;
// No floor is known better than 0.4 dB, so nothing is sought under an SNR of -10 dB.
constexpr double least_excess = 0.1;

//! What the mean of a box of noise exceeds with probability p. The cells' covariance has about
//! the squared window's values as its eigenvalues.
double box_tail_point(index_t height, index_t width, double p)
{
    constexpr index_t most_weights = 16;
    constexpr double overlap_loss = 1.1; // of the frames' number
    const index_t count = std::min(width, most_weights);
    const doubles places = doubles::LinSpaced(count, 1, count);
    const doubles angles =
        width > count ? doubles(pi * (places - 0.5) / count) : pi * places / (count + 1);
    const doubles weights = (1 + angles.cos()).square();
    const double freedom = 4.0 * height * width / count / overlap_loss;
    return weighted_chi2_tail_point(weights, freedom, p) / (freedom * weights.sum());
}

} // namespace

box_ladder::box_ladder(index_t bins, double false_alarms_per_row)
    : d_bins(bins), d_widths(std::lround(std::log2(bins))),
      d_cascade{ matrix<float>(heights, bins), matrix<float>(heights, bins),
                 std::vector<bool>(heights) },
      d_blocks(blocks_in_view, bins), d_row(bins), d_halved(bins), d_peaks(d_widths),
      d_by_tile(blocks_in_view * bins / tile_bins)
{
    set_false_alarms_per_row(false_alarms_per_row);
}

void box_ladder::set_false_alarms_per_row(double rate)
{
    constexpr double most_chance = 1e-3; // for one box: with more, noise would be all seeds
    constexpr double least_chance = 1e-30;
    d_by_chance.resize(heights, d_widths);
    d_deviations.resize(heights, d_widths);
    for (index_t h = 0; h < heights; ++h) {
        for (index_t w = 0; w < d_widths; ++w) {
            const index_t height = index_t{ 1 } << h;
            const double boxes_per_row = ((d_bins >> w) - 1.0) / std::max(1.0, height / 2.0);
            const double p = std::clamp(rate / (heights * d_widths * boxes_per_row),
                                        least_chance, most_chance);
            d_by_chance(h, w) = std::log(box_tail_point(height, index_t{ 2 } << w, p));
            d_deviations(h, w) = normal_tail_point(p);
        }
    }
    allow_for(0);
}

void box_ladder::allow_for(double unevenness)
{
    // Such noise comes in spells, so it averages out only half as fast as independent rows.
    const doubles left =
        unevenness * (-0.25 * std::log(2) * doubles::LinSpaced(heights, 0, heights - 1)).exp();
    const Eigen::ArrayXXd squares = d_by_chance.square() +
                                    (d_deviations.colwise() * left).square() +
                                    least_excess * least_excess;
    d_thresholds = squares.sqrt().expm1().cast<float>();
}

void box_ladder::test(const float* sums, index_t height_index, index_t end_row)
{
    const index_t height = index_t{ 1 } << height_index;
    const span rows{ std::max(d_rows.first, end_row - height), std::min(d_rows.end, end_row) };
    if (rows.size() <= 0) {
        return;
    }
    simd::box_peaks(sums, d_bins, d_halved.data(), d_peaks.data());
    const index_t tiles = d_bins / tile_bins;
    seed* best = &d_by_tile[(rows.first + rows.end - 1) / 2 / scan_plane::block_rows %
                            blocks_in_view * tiles];
    // Only the best width gives seeds. Other heights, and later rounds, give others their turn.
    index_t w = -1;
    double highest = 1;
    for (index_t i = 0; i < d_widths; ++i) {
        const double merit = (1 + d_peaks[i] / static_cast<double>(height << (i + 1))) /
                             (1 + d_thresholds(height_index, i));
        w = merit > highest ? i : w;
        highest = std::max(highest, merit);
    }
    if (w < 0) {
        return;
    }
    const float threshold = d_thresholds(height_index, w);
    const auto cells = static_cast<float>(height << (w + 1));
    const float* halves = w == 0 ? sums : &d_halved[d_bins - (d_bins >> (w - 1))];
    for (index_t at = 0; at + 1 < d_bins >> w; ++at) {
        if (const float sum = halves[at] + halves[at + 1]; sum > threshold * cells) {
            const seed found{ { rows, { at << w, (at + 2) << w } }, sum / cells, threshold };
            seed& rival = best[(at << w) / tile_bins];
            rival =
                (1 + found.level) * (1 + rival.threshold) > (1 + rival.level) * (1 + threshold)
                    ? found
                    : rival;
        }
    }
}

void box_ladder::climb(const float* cell, index_t end_row, index_t from, index_t to,
                       bool is_new)
{
    cascade& c = d_cascade;
    for (index_t h = from; h < to; ++h) {
        float* pair = &c.pairs(h, 0);
        simd::add_and_keep(cell, d_bins, &c.earlier(h, 0), pair);
        const bool either_is_new = is_new || c.is_new[h];
        c.is_new[h] = is_new;
        if (either_is_new) {
            test(pair, h + 1, end_row);
        }
        if (end_row % (index_t{ 2 } << h) != 0) {
            return;
        }
        cell = pair;
        is_new = either_is_new;
    }
}

void box_ladder::search_block(const scan_plane& plane, index_t block, const float* foreseen,
                              bool tested)
{
    // Boxes that straddle two blocks need only the later half of the first.
    const index_t end = (block + 1) * scan_plane::block_rows;
    for (index_t row = end - scan_plane::block_rows / (tested ? 1 : 2); row < end; ++row) {
        if (row >= d_rows.first && row < d_rows.end) {
            plane.residual(row, { 0, d_bins }, foreseen, d_row.data());
        } else {
            d_row.setZero();
        }
        if (tested) {
            test(d_row.data(), 0, row + 1);
        }
        climb(d_row.data(), row + 1, 0, block_height, tested);
    }
    if (tested) {
        d_blocks.row(block % blocks_in_view) = d_cascade.pairs.row(block_height - 1);
    }
}

void box_ladder::revisit(span rows)
{
    if (!d_to_visit.empty() && d_to_visit.back().overlaps(rows)) {
        d_to_visit.back() = { std::min(rows.first, d_to_visit.back().first),
                              std::max(rows.end, d_to_visit.back().end) };
    } else if (rows.size() > 0) {
        d_to_visit.push_back(rows);
    }
}

std::vector<seed> box_ladder::search(const scan_plane& plane, index_t end_row, bool is_last,
                                     const float* foreseen)
{
    constexpr index_t each = scan_plane::block_rows;
    const span blocks{ (plane.rows().first + each - 1) / each, (end_row + each - 1) / each };
    d_rows = { blocks.first * each, end_row };
    const std::vector<span> wanted = std::exchange(d_to_visit, {});
    std::fill(d_by_tile.begin(), d_by_tile.end(), seed());
    const auto start_over = [&] {
        d_cascade.earlier.setZero();
        std::fill(d_cascade.is_new.begin(), d_cascade.is_new.end(), false);
    };

    std::vector<bool> changed;
    for (index_t block = blocks.first; block < blocks.end; ++block) {
        const bool follows = !changed.empty() && changed.back();
        changed.push_back(std::ranges::any_of(wanted, [&](span rows) {
            return rows.overlaps({ block * each, (block + 1) * each });
        }));
        if (changed.back() && !follows) {
            start_over();
            search_block(plane, block - 1, foreseen, false);
        }
        if (changed.back()) {
            search_block(plane, block, foreseen, true);
        }
    }

    start_over();
    d_row.setZero();
    // At the end of the stream, the tall boxes that it has begun are filled with nothing.
    const index_t end = blocks.end + (is_last ? blocks_in_view / 2 : 0);
    for (index_t block = blocks.first; block < end; ++block) {
        const bool exists = block < blocks.end;
        climb(exists ? &d_blocks(block % blocks_in_view, 0) : d_row.data(), (block + 1) * each,
              block_height, heights - 1,
              exists ? changed[block - blocks.first] : block == blocks.end);
    }

    std::vector<seed> seeds;
    std::ranges::copy_if(d_by_tile, std::back_inserter(seeds),
                         [](const seed& s) { return s.level > 0; });
    std::ranges::stable_sort(
        seeds, [](const seed& a, const seed& b) { return a.merit() > b.merit(); });
    return seeds;
}

std::optional<seed> box_ladder::retest(const scan_plane& plane, seed old)
{
    floats row(old.area.bins.size());
    double sum = 0;
    for (index_t r = old.area.rows.first; r < old.area.rows.end; ++r) {
        plane.residual(r, old.area.bins, nullptr, row.data());
        sum += row.sum();
    }
    old.level = sum / static_cast<double>(row.size() * old.area.rows.size());
    return old.level > old.threshold ? std::optional(old) : std::nullopt;
}

} // namespace gr::kernelsense
