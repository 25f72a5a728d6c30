#include "scan/partners.h"

#include "scan/outline.h"

namespace gr::kernelsense {
namespace {

constexpr index_t farthest_partner = 128; // bins
constexpr double least_partner = 0.25;    // of the core's power, as one of three other tones is
constexpr double most_partner = 4;

span hull_of(span a, span b) { return { std::min(a.first, b.first), std::max(a.end, b.end) }; }

//! Bands about as wide as the core, on each side of it, the nearest first.
std::vector<span> bands_beside(span core, index_t bins)
{
    const index_t width = std::max<index_t>(4, core.size());
    std::vector<span> bands;
    for (index_t gap = 0; gap < farthest_partner; gap += width / 2) {
        for (const index_t first : { core.first - gap - width, core.end + gap }) {
            if (first >= 0 && first + width <= bins) {
                bands.push_back({ first, first + width });
            }
        }
    }
    return bands;
}

//! The excess in some bins of each row, whatever has claimed it.
floats row_powers(const scan_plane& plane, span rows, span bins)
{
    return floats::NullaryExpr(rows.size(), [&](index_t i) {
        return plane.power(rows.first + i).segment(bins.first, bins.size()).sum() - bins.size();
    });
}

floats row_steps(const floats& powers)
{
    return powers.tail(powers.size() - 1) - powers.head(powers.size() - 1);
}

//! Whether its power moves from row to row, by more than noise moves it.
bool is_restless(const floats& powers, index_t bins)
{
    constexpr double least_step = 0.2; // of its power
    const double variance = row_steps(powers).square().mean() / 2;
    return variance > 2 * (bins + 2 * powers.mean()) / worth_of_cell &&
           variance > std::pow(least_step * powers.mean(), 2);
}

bool takes_turns(const floats& own, const floats& other)
{
    // Over the root of its own squares, so that one or two edges in common are not enough.
    constexpr double deviations = 3.2;
    const floats steps = row_steps(own);
    const floats products = steps * row_steps(other);
    return other.mean() < most_partner * own.mean() &&
           -products.sum() > least_partner * steps.square().sum() &&
           -products.sum() > deviations * products.matrix().stableNorm();
}

span with_slow_partners(const scan_plane& plane, const box& core)
{
    constexpr index_t compared = 128; // rows, which reach beyond a core of one symbol
    const index_t end =
        std::min(plane.rows().end, (core.rows.first + core.rows.end + compared) / 2);
    const span rows{ std::max(plane.rows().first, end - compared), end };
    const floats own = row_powers(plane, rows, core.bins);
    span all = core.bins;
    if (rows.size() >= scan_plane::block_rows && is_restless(own, core.bins.size())) {
        for (const span band : bands_beside(core.bins, plane.bins())) {
            all = takes_turns(own, row_powers(plane, rows, band)) ? hull_of(all, band) : all;
        }
    }
    return all;
}

//! Two transmitters beat, which adds twice the product of their powers to the envelope's
//! variance. `share` is that of the power in these `bins` which the core has.
bool is_free_of_beats(channeliser& channels, span rows, span bins, double share)
{
    constexpr double most_beat = 0.6; // of that: filters leave some ripple
    constexpr double deviations = 3;
    constexpr double kurtosis = 6; // of powers, at a low SNR
    const channel all = channels({ 2 * rows.first, 2 * rows.end }, bins, bins.size() / 4, 1);
    const doubles excesses = all.samples.abs2().cast<double>() - 1;
    const double level = excesses.mean();
    const double variance = (excesses - level).square().mean();
    const double error = std::sqrt(kurtosis / (rows.size() * all.noise_bins));
    return variance * (1 + deviations * error) - (1 + 2 * level) <
           most_beat * 2 * share * (1 - share) * level * level;
}

span with_quick_partners(const scan_plane& plane, channeliser& channels, const box& core)
{
    constexpr index_t most_rows = 24;
    constexpr double plain = 5; // standard errors
    const index_t edge = core.rows.size() > 4 ? 1 : 0;
    const span rows{ core.rows.first + edge,
                     std::min(core.rows.end - edge, core.rows.first + most_rows) };
    bin_profile profile(plane, rows, 1);
    const auto power_in = [&](span bins) { return profile.over(bins).sum; };
    const double own = power_in(core.bins);
    span all = core.bins;
    span pair = core.bins;
    double strongest = 0;
    for (const span band : bands_beside(core.bins, plane.bins())) {
        const excess found = profile.over(band);
        if (found.sum > least_partner * own && found.sum < most_partner * own &&
            found.mean() > plain * found.error()) {
            all = hull_of(all, band);
            pair = found.sum > strongest ? hull_of(core.bins, band) : pair;
            strongest = std::max(strongest, found.sum);
        }
    }
    for (const span bins : { all, pair }) {
        const index_t skirt = bins.size() / 4;
        const span whole{ std::max<index_t>(0, bins.first - skirt),
                          std::min(plane.bins(), bins.end + skirt) };
        if (strongest > 0 && is_free_of_beats(channels, rows, whole, own / power_in(whole))) {
            return bins;
        }
    }
    return core.bins;
}

} // namespace

span with_partners(const scan_plane& plane, channeliser& channels, const box& core)
{
    if (core.bins.size() > farthest_partner) {
        return core.bins;
    }
    const span slow = with_slow_partners(plane, core);
    return slow.size() > core.bins.size() ? slow : with_quick_partners(plane, channels, core);
}

} // namespace gr::kernelsense
