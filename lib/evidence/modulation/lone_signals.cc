#include "evidence/modulation/lone_signals.h"

#include "dsp/smoothing.h"

namespace gr::kernelsense {
namespace {

constexpr index_t edge_steps = 2;
constexpr index_t steps_in_band = edge_steps * edges_in_band;
constexpr float least_height = 4; // over the edges: under it, no modulation is clear

//! Chernoff's bound, for the mean of so many `inner` bins at `height` times that of the
//! `outer`.
double neg_log_p_of(double height, double inner, double outer)
{
    return (inner + outer) * std::log((outer + inner * height) / (inner + outer)) -
           inner * std::log(height);
}

} // namespace

std::vector<lone_signal> lone_signals(const measurement& window, const spectrum_layout& layout,
                                      const waveform_band& band, double range)
{
    constexpr std::size_t most = 4; // each costs a look at its modulation
    const index_t step =
        std::max<index_t>(1, std::lround(band.width / layout.bin_width) / steps_in_band);
    const auto size = static_cast<index_t>(band.width / layout.bin_width / step);
    const span reach = layout.bins_within(band.center, band.width + 2 * range);
    const index_t places = reach.size() / step - size + 1;
    if (places < 1 || size <= 2 * edge_steps ||
        window.parts.maxCoeff() < least_height * window.floor) {
        return {};
    }
    const index_t count = places + size - 1;
    const floats levels = group_means(window.psd.segment(reach.first, count * step), count);
    const auto edges_at = [&](index_t i) {
        return std::minmax({ levels.segment<edge_steps>(i).mean(),
                             levels.segment<edge_steps>(i + size - edge_steps).mean() });
    };
    floats heights = floats::NullaryExpr(places, [&](index_t i) {
        return levels.segment(i, size).mean() / (edges_at(i).second + least_float);
    });
    std::vector<lone_signal> found;
    for (index_t i = 0; found.size() < most && heights.maxCoeff(&i) > least_height;) {
        const double noise = std::max(edges_at(i).first, least_float);
        const double floor = std::clamp<double>(window.floor, least_float, noise);
        const doubles powers = levels.segment(i, size).cast<double>();
        const doubles excess = (powers - noise).max(0);
        const auto hertz = [&](double place) {
            return layout.low_edge() + (reach.first + (i + place) * step) * layout.bin_width;
        };
        const double each = 1.0 * step * layout.segments;
        found.push_back(
            { hertz(size / 2.0),
              hertz((excess * doubles::LinSpaced(size, 0.5, size - 0.5)).sum() / excess.sum()),
              floor / powers.mean(), noise / powers.mean(),
              (powers.mean() / floor - 1) * size * step / layout.bins,
              neg_log_p_of(heights[i], (size - 2 * edge_steps) * each, 2 * edge_steps * each) -
                  std::log(places) });
        // Any band that holds the middle of this signal has found the same one.
        const auto middle = static_cast<index_t>((found.back().centroid - hertz(0)) /
                                                 (step * layout.bin_width));
        const index_t first = std::max<index_t>(0, i + middle - size + 1);
        heights.segment(first, std::min(places, i + middle + 1) - first) = 0;
        heights[i] = 0;
    }
    return found;
}

} // namespace gr::kernelsense
