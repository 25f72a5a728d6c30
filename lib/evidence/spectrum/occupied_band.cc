#include "evidence/spectrum/occupied_band.h"

#include "dsp/smoothing.h"

#include <numeric>

namespace gr::kernelsense {
namespace {

//! The likeliest stretch [low, high) in a model with one level inside and a lower one outside.
std::pair<index_t, index_t> best_box(const doubles& power)
{
    const index_t bins = power.size();
    // Without a floor, the faintest skirts of a clean signal would count as inside.
    constexpr double dynamic_range = 0.01; // of the signal's typical height
    const doubles floored = power.max(dynamic_range * power.square().sum() / power.sum());
    doubles below = doubles::Zero(bins + 1);
    std::partial_sum(floored.begin(), floored.end(), below.begin() + 1);

    std::pair<index_t, index_t> best{ 0, bins };
    double least_cost = INFINITY;
    const auto offer = [&](index_t low, index_t high) {
        const index_t width = high - low;
        if (low < 0 || high > bins || width < 2 || width >= bins) {
            return;
        }
        const double inside = (below[high] - below[low]) / width;
        const double outside = (below[bins] - inside * width) / (bins - width);
        const double cost = width * std::log(inside) + (bins - width) * std::log(outside);
        if (inside > outside && cost < least_cost) {
            least_cost = cost;
            best = { low, high };
        }
    };
    // A coarse grid, whose step grows with the width, and then each edge bin by bin.
    for (index_t width = 2; width < bins; width += 1 + std::min(width / 8, bins / 64)) {
        for (index_t low = 0; low + width <= bins; low += 1 + std::min(width / 8, bins / 128)) {
            offer(low, low + width);
        }
    }
    for (int round = 0; round < 2; ++round) {
        for (index_t low = 0; low < bins; ++low) {
            offer(low, best.second);
        }
        for (index_t high = 0; high <= bins; ++high) {
            offer(best.first, high);
        }
    }
    return best;
}

struct edge {
    double floor;
    bool steps_up;
    bool sharp;
};

//! Looks at the edge at bin `at` of a band that lies above it. Nothing if it is out of view.
std::optional<edge> lower_edge(const doubles& power, index_t at, index_t width, index_t skirt)
{
    constexpr index_t fewest_outside = 3; // bins, to measure the floor on
    constexpr index_t parts_of_band = 80; // the outermost lies in the receiver's own roll-off
    constexpr double transition = 0.08;   // of the width: the most that a sharp edge takes
    constexpr double least_step = 1.25;   // 1 dB
    constexpr double sharp_share = 0.7;   // of the whole step, made within the transition
    if (at < std::max(fewest_outside, power.size() / parts_of_band)) {
        return {};
    }
    const auto level = [&](double from, double to) {
        const index_t first = std::clamp<index_t>(at + std::lround(from), 0, power.size() - 1);
        const index_t end = std::clamp<index_t>(at + std::lround(to), first + 1, power.size());
        return power.segment(first, end - first).mean();
    };
    const double m = std::min(std::max(1.0, transition * width), at / 3.0);
    const double clear = std::min<double>(skirt, at / 2.0);
    const double floor = level(-3 * clear, -clear);
    const double inner = level(2 * m, 4 * m);
    return edge{ floor, inner > least_step * floor,
                 level(m / 2, 3 * m / 2) - level(-m, -m / 2) >
                     sharp_share * (inner - level(-3 * m, -2 * m)) };
}

} // namespace

std::optional<occupied_band> find_occupied_band(const doubles& power)
{
    constexpr double deep_ratio = 16;      // 12 dB: more than a receiver's roll-off
    constexpr double least_flatness = 0.7; // the squared mean over the mean square
    constexpr double least_share = 0.15;   // of the power: less is too weak to learn from
    const index_t bins = power.size();
    occupied_band band;
    std::tie(band.low, band.high) = best_box(power);
    const index_t width = band.high - band.low;
    const bool narrow = width < bins / 4;
    const index_t skirt = std::max<index_t>(2, narrow ? width / 4 : width / width_over_skirt);

    const auto lower = lower_edge(power, band.low, width, skirt);
    const auto upper = lower_edge(power.reverse(), bins - band.high, width, skirt);
    if (!lower && !upper) {
        return {};
    }
    const edge left = lower ? *lower : *upper;
    const edge right = upper ? *upper : *lower;

    const index_t first = std::max<index_t>(0, band.low - skirt);
    const index_t count = std::min(bins, band.high + skirt) - first;
    band.floor = doubles::Zero(bins);
    band.floor.segment(first, count) =
        doubles::LinSpaced(count, left.floor, right.floor).max(1e-30);
    band.power = (power - band.floor).segment(first, count).sum();
    const auto inside = power.segment(band.low, width);
    band.deep = inside.mean() > deep_ratio * std::max(left.floor, right.floor);
    const doubles top = running_mean(inside, width / 32);
    band.flat_top =
        width >= bins / 8 && top.mean() * top.mean() > least_flatness * top.square().mean();

    const bool stands_out =
        left.steps_up && right.steps_up && (narrow || (left.sharp && right.sharp));
    if (band.power < least_share * power.sum() || !(band.deep || stands_out)) {
        return {};
    }
    return band;
}

} // namespace gr::kernelsense
