#include "noise/observer.h"

#include "dsp/smoothing.h"
#include "noise/dc_hump.h"
#include "simd/simd.h"

#include <volk/volk.h>

namespace gr::kernelsense {
namespace {

constexpr double widest_drift_db = 2.3; // a decibel each way, and a margin
constexpr double widest_site_colour_db = 5;
constexpr double false_line_chance = 0.01; // in a window: removing one does next to no harm

} // namespace

observer::observer(const spectrum_layout& layout, bool site_noise)
    : d_layout(layout),
      d_widest_drift(static_cast<float>(
          std::log(power_ratio(site_noise ? widest_site_colour_db : widest_drift_db)))),
      d_line_limit(line_limit(layout.slots, layout.count_in(layout.slots), false_line_chance)),
      d_colour(layout), d_no_colour(floats::Zero(layout.parts)), d_gains(layout.parts + 1),
      d_whitened(layout.bins)
{
}

float observer::flatten(const measurement& window, const noise_model& noise)
{
    d_parts = window.parts * noise.part_whitening;
    d_colour(d_parts, window.unevenness);
    const floats& logs = d_colour.log_colour();
    const index_t last = logs.size() - 1;
    d_gains << (3 * logs[0] - logs[1]) / 2, (logs.head(last) + logs.tail(last)) / 2,
        (3 * logs[last] - logs[last - 1]) / 2;
    d_gains = (-d_gains).min(-std::log(least_float)).exp();
    return simd::scale_by_ramps(
        rows_view<float>(window.psd.data(), d_layout.parts, d_layout.bins / d_layout.parts),
        noise.whitening.data(), d_gains.data(), d_whitened.data());
}

bool observer::has_new_outline(const measurement& window, const noise_model& noise) const
{
    constexpr double deviations = 3.5;
    constexpr float least_rise = 0.1F; // of the log level, for a signal to have come on
    if (noise.usual_colour.size() == 0) {
        return false;
    }
    const auto change = d_colour.log_colour() - noise.usual_colour;
    // A colour that was learned from few windows has an error of its own.
    const auto error =
        d_colour.error() *
        static_cast<float>(deviations * std::sqrt(window.unevenness + 1 / noise.windows));
    const float high = (change - error).maxCoeff();
    const float low = (change + error).minCoeff();
    // With no recording, the usual colour may have been a signal that has now gone off.
    return high - low > d_widest_drift && (noise.power || change.mean() > least_rise);
}

float observer::level_beside(span bins) const
{
    constexpr index_t reach = 8;
    constexpr float raised = 2.5F; // on both sides, by a signal that the line stands on
    const index_t below = std::min(reach, bins.first);
    const index_t above = std::min(reach, d_layout.bins - bins.end);
    if (below == 0 || above == 0) {
        return 1;
    }
    const float level = std::min(d_whitened.segment(bins.first - below, below).mean(),
                                 d_whitened.segment(bins.end, above).mean());
    return level > raised ? level : 1;
}

double observer::remove_lines(const noise_model& noise, const footprint& transmitters,
                              float highest)
{
    const index_t width = d_layout.bins / d_layout.slots;
    std::vector<spectral_line>& lines = d_lines;
    lines.clear();
    if (highest > d_line_limit) {
        lines = width == 1 ? find_lines(d_whitened, d_line_limit)
                           : find_lines(group_means(d_whitened, d_layout.slots), d_line_limit);
        mark_sidebands(lines, transmitters);
    }
    for (spectral_line& line : lines) {
        const auto steady =
            std::partition_point(noise.lines.begin(), noise.lines.end(),
                                 [&](const spectral_line& l) { return l.end <= line.first; });
        if (steady != noise.lines.end() && steady->overlaps(line)) {
            line.role = steady->role;
        } else if (transmitters.lines[line.peak]) {
            line.role = line_role::signal;
        }
    }
    lines.insert(lines.end(), noise.lines.begin(), noise.lines.end());

    double strangest = 0;
    for (const spectral_line& line : lines) {
        auto bins = d_whitened.segment(line.first * width, line.size() * width);
        if (line.role == line_role::stranger) {
            // A DC offset that wanders makes lines that come and go.
            const double share = (bins - 1).sum() / d_layout.bins;
            const bool is_dc = line.overlaps(transmitters.near_dc) && share < most_dc_hump;
            strangest = std::max(strangest, is_dc ? 0 : share);
        }
        if (line.role != line_role::signal) {
            bins = level_beside({ line.first * width, line.end * width });
        }
    }
    return strangest;
}

void observer::remove_signals(const footprint& transmitters, floats& slots) const
{
    constexpr float tall = 2; // times the noise, in a part: a receiver's ripple is far lower
    const index_t part_bins = d_layout.bins / d_layout.parts;
    const index_t width = d_layout.bins / d_layout.slots;
    for (const occupied_run& run : d_colour.occupied()) {
        const auto bins = d_whitened.segment(run.first * part_bins, run.size() * part_bins);
        const span own{ run.first * part_bins / width, run.end * part_bins / width };
        if (group_means(bins, run.size()).maxCoeff() < tall ||
            (own.overlaps(transmitters.near_dc) &&
             (bins - 1).sum() < most_dc_hump * d_layout.bins)) {
            continue;
        }
        floats kept = floats::Ones(own.size());
        for (const spectral_line& line : d_lines) {
            if (line.first >= own.first && line.end <= own.end &&
                level_beside({ line.first * width, line.end * width }) == 1) {
                kept.segment(line.first - own.first, line.size()) =
                    slots.segment(line.first, line.size());
            }
        }
        slots.segment(own.first, own.size()) = kept;
    }
}

observation observer::operator()(const measurement& window, const noise_model& noise,
                                 const footprint& transmitters, floats* slots)
{
    if (!noise.drifts) {
        static const std::vector<occupied_run> none;
        volk_32f_x2_multiply_32f(d_whitened.data(), window.psd.data(), noise.whitening.data(),
                                 d_whitened.size());
        return { window, noise, d_whitened, d_no_colour, none };
    }
    const float highest = flatten(window, noise);
    if (slots != nullptr) {
        *slots = group_means(d_whitened, d_layout.slots);
    }
    const double strangest = remove_lines(noise, transmitters, highest);
    if (slots != nullptr) {
        remove_signals(transmitters, *slots);
    }
    return { window,
             noise,
             d_whitened,
             d_colour.log_colour(),
             d_colour.occupied(),
             d_widest_drift,
             has_new_outline(window, noise),
             strangest };
}

void replay(noise_recording& recording, const noise_model& noise,
            const std::function<void(const observation&)>& visit, bool overlapping)
{
    const spectrum_layout& layout = recording.through().layout();
    observer observe(layout, false);
    const footprint none(layout);
    recording.replay([&](const measurement& m) { visit(observe(m, noise, none)); },
                     overlapping);
}

} // namespace gr::kernelsense
