#include "evidence/spectrum/signature.h"

#include "dsp/fourier.h"
#include "dsp/smoothing.h"
#include "evidence/spectrum/occupied_band.h"

#include <numeric>

namespace gr::kernelsense {
namespace {

using lines_t = std::vector<signature::line>;

double total_power(const lines_t& lines)
{
    return std::accumulate(lines.begin(), lines.end(), 0.0,
                           [](double sum, const auto& line) { return sum + line.power; });
}

//! Keeps the lags (the Fourier terms of a spectrum) that `keep` picks from their magnitudes.
template <class Rule>
doubles keep_lags(const doubles& spectrum, Rule keep)
{
    fourier forward(spectrum.size(), fourier::direction::real_forward);
    fourier backward(spectrum.size(), fourier::direction::real_backward);
    forward.samples() = (spectrum / spectrum.size()).cast<float>();
    forward.execute();
    const doubles magnitudes = forward.bins().abs().cast<double>();
    backward.bins() = keep(magnitudes).select(forward.bins(), 0);
    backward.execute();
    return backward.samples().cast<double>();
}

//! The periodic part of a PSD's departures from its trend, as pilots and cyclic prefixes make
//! it.
doubles periodic_ripple(const doubles& fine_structure)
{
    return keep_lags(fine_structure, [](const doubles& magnitudes) {
        // Echoes and filters live in the first lags. A hump spreads over many, so a lag must
        // stand clear of its neighbours.
        constexpr index_t channel_lags = 12;
        constexpr index_t neighbours = 32;
        constexpr double faintest = 0.015;  // of the PSD: a receiver's own ripple reaches that
        constexpr double peak_height = 4.5; // over the median: Rayleigh noise all but never is
        constexpr index_t spill_lags = 3;
        constexpr double spill_height = 2.5; // likewise, for a lag beside a peak
        constexpr double least_peak = 0.15;  // of the highest
        doubles mirrored(2 * magnitudes.size());
        mirrored << magnitudes, magnitudes.reverse();
        const doubles usual = running_median(mirrored, neighbours).head(magnitudes.size());
        doubles peaks =
            (magnitudes > peak_height * usual && magnitudes > faintest).select(magnitudes, 0);
        peaks.head(channel_lags) = 0;
        // A ripple that changes phase across the band spills into the lags beside its own.
        return (running_max(peaks, spill_lags) > least_peak * peaks.maxCoeff() &&
                magnitudes > spill_height * usual)
            .eval();
    });
}

//! What stands above the floor inside a band, less the lags that are estimation noise.
doubles denoised_excess(const welch_psd& spectrum, const occupied_band& band)
{
    constexpr double deviations = 3;
    const auto inside = band.floor > 0;
    const double lag_noise =
        std::sqrt(2 * inside.select(spectrum.power, 0).square().sum() / spectrum.averages) /
        spectrum.power.size();
    const doubles smooth = keep_lags(inside.select(spectrum.power - band.floor, 0),
                                     [&](const doubles& magnitudes) {
                                         return (magnitudes > deviations * lag_noise).eval();
                                     });
    return inside.select(smooth.max(0), 0);
}

//! A carrier sits in the middle of a signal and a pilot on its edge. Other lines are spurs.
bool belongs(const signature::line& line, const welch_psd& spectrum, const occupied_band& band,
             const doubles& excess)
{
    // Places are shares of the band's width, and powers of its power.
    constexpr double carrier_reach = 0.02;
    constexpr double least_carrier = 0.03;
    constexpr double pilot_reach = 0.08;
    constexpr double least_pilot = 0.005;
    // A pilot stands on the slope of the edge: here the PSD is part of its height further in.
    constexpr double smoothing = 0.01;
    constexpr double inward = 0.06;
    constexpr double foot = 0.1;
    constexpr double shoulder = 0.85;
    const auto width = static_cast<double>(band.high - band.low);
    const double bin = (line.frequency - spectrum.first_center) / spectrum.bin_width;
    const double from_middle = bin - (band.low + band.high - 1) / 2.0;
    if (std::abs(from_middle) <= carrier_reach * width + 1) {
        return line.power > least_carrier * band.power;
    }
    if (std::abs(std::abs(from_middle) - width / 2) > pilot_reach * width) {
        return false;
    }
    const doubles smooth = running_mean(excess, std::lround(smoothing * width));
    const double here = smooth[wrap(std::lround(bin), excess.size())];
    const double further_in = smooth[wrap(
        std::lround(bin - std::copysign(inward * width, from_middle)), excess.size())];
    return here > foot * further_in && here < shoulder * further_in &&
           line.power > least_pilot * band.power;
}

//! Where an upright edge with the same area would stand. Unlike the box, it ignores the floor's
//! tilt.
double lower_half_power_edge(const doubles& excess, index_t box_edge, index_t width)
{
    const index_t slope = width / width_over_skirt;
    const index_t top = box_edge + slope;
    const double height = excess.segment(top, slope / 2 + 1).mean();
    return top - std::min(excess.head(top).sum() / std::max(height, least_double), 2.0 * slope);
}

signature assemble(const welch_psd& source, const doubles& spectrum, lines_t lines)
{
    const double total = spectrum.sum() + total_power(lines);
    signature found;
    found.first_frequency = source.frequency(-0.5);
    found.bin_width = source.bin_width;
    found.spectrum = vector_of((spectrum / total).cast<float>());
    for (index_t k = 0; k < spectrum.size(); ++k) {
        found.center += source.frequency(k) * spectrum[k] / total;
    }
    for (auto& line : lines) {
        line.power /= total;
        found.center += line.frequency * line.power;
    }
    found.lines = std::move(lines);
    return found;
}

} // namespace

lines_t extract_lines(welch_psd& spectrum)
{
    doubles& power = spectrum.power;
    constexpr index_t surroundings = 12; // bins each side: far more than a Hann main lobe
    constexpr double least_height = 1.5; // over those
    constexpr double deviations = 6;
    constexpr double top_bin_share = 0.35; // a Hann window leaves about half of a line there
    constexpr double faintest = 1e-5;      // of the whole power
    const doubles around = running_median(power, surroundings);
    const doubles excess = power - around;
    const double ratio = std::max(least_height, 1 + deviations / std::sqrt(spectrum.averages));
    lines_t lines;
    for (index_t peak = 1; peak + 1 < power.size(); ++peak) {
        if (power[peak] <= ratio * around[peak] || power[peak] < power[peak - 1] ||
            power[peak] <= power[peak + 1]) {
            continue;
        }
        index_t low = peak;
        index_t high = peak;
        while (low > 0 && excess[low - 1] > 0 && power[low - 1] <= power[low]) {
            --low;
        }
        while (high + 1 < power.size() && excess[high + 1] > 0 &&
               power[high + 1] <= power[high]) {
            ++high;
        }
        const index_t count = high - low + 1;
        const double sum = excess.segment(low, count).sum();
        if (excess[peak] >= top_bin_share * sum) {
            const double middle =
                (excess.segment(low, count) * doubles::LinSpaced(count, low, high)).sum() / sum;
            lines.push_back({ spectrum.frequency(middle), sum });
            power.segment(low, count) = around.segment(low, count);
        }
    }
    std::ranges::sort(lines, [](const auto& a, const auto& b) { return a.power > b.power; });
    lines.erase(
        std::ranges::find_if(lines, [&](const auto& line) { return line.power < faintest; }),
        lines.end());
    return lines;
}

std::optional<signature> find_signature(welch_psd spectrum)
{
    const index_t bins = spectrum.power.size();
    lines_t lines = extract_lines(spectrum);
    const std::optional<occupied_band> band = find_occupied_band(spectrum.power);
    const doubles excess = band ? denoised_excess(spectrum, *band) : doubles::Zero(bins).eval();

    // Lines are the signal itself when they are a comb, or when there is little else.
    constexpr double least_strong = 0.01; // of the strongest line
    constexpr std::size_t least_comb = 5;
    constexpr double least_leading_share = 0.25; // of the whole power
    constexpr double little_else = 10; // the lines' power over the rest of the signal's
    lines_t strong(lines.begin(), std::ranges::find_if(lines, [&](const auto& line) {
                       return line.power < least_strong * lines[0].power;
                   }));
    strong.resize(std::min<std::size_t>(strong.size(), most_lines));
    const double in_lines = total_power(strong);
    const bool lines_lead =
        in_lines > least_leading_share &&
        in_lines > (strong.size() >= least_comb ? 1 : little_else) * excess.sum();

    constexpr index_t parts_of_band = 32; // colour is smoother than one of these
    constexpr double least_trend = 1e-12;
    constexpr double most_in_lines = 0.8;  // with more, any ripple is the lines' leakage
    constexpr double ripple_beyond = 0.25; // of its depth within the edges
    const index_t reach = bins / parts_of_band;
    const doubles trend = running_mean(running_mean(spectrum.power, reach), reach);
    const doubles fine_structure = spectrum.power / trend.max(least_trend) - 1;
    const doubles ripple = periodic_ripple(fine_structure);
    bool fills_band = (ripple != 0).any() && in_lines < most_in_lines;
    if (fills_band && band) {
        // Ripple beyond the edges shows that they are the channel's or the load's.
        const doubles agreement = fine_structure * ripple;
        const auto inside = band->floor > 0;
        const double within = inside.select(agreement, 0).sum() / inside.count();
        const double beyond =
            inside.select(0, agreement).sum() / std::max<index_t>(1, bins - inside.count());
        fills_band = !band->deep && beyond > ripple_beyond * within;
    }
    if (fills_band) {
        signature found = assemble(spectrum, (1 + ripple).max(0), {});
        found.form = signature::outline::fills_band;
        found.center = spectrum.frequency((bins - 1) / 2.0);
        return found;
    }
    if (lines_lead) {
        return assemble(spectrum, excess, strong);
    }
    if (!band || !(excess.sum() > 0)) {
        return {};
    }

    std::erase_if(lines,
                  [&](const auto& line) { return !belongs(line, spectrum, *band, excess); });
    signature found = assemble(spectrum, excess, lines);
    if (band->flat_top) {
        found.form = signature::outline::flat_top;
        const index_t width = band->high - band->low;
        const double high =
            bins - lower_half_power_edge(excess.reverse(), bins - band->high, width);
        found.center = spectrum.frequency(
            (lower_half_power_edge(excess, band->low, width) + high - 1) / 2);
    }
    return found;
}

std::optional<signature> find_signature(const welch_psd& spectrum, const doubles& floor)
{
    constexpr double most_of_it = 0.7;
    constexpr double plainly_on = 0.5; // of the power while on
    constexpr index_t parts_of_band = 128;
    std::optional<signature> found = find_signature(spectrum);
    const doubles excess = spectrum.power - floor;
    const doubles frequencies = doubles::LinSpaced(excess.size(), spectrum.frequency(0),
                                                   spectrum.frequency(excess.size() - 1.0));
    const auto [center, width] = found ? found->occupied() : std::pair(0.0, 0.0);
    if (excess.sum() < plainly_on ||
        ((frequencies - center).abs() <= width / 2).select(excess, 0).sum() >
            most_of_it * excess.sum()) {
        return found;
    }
    return assemble(spectrum, running_mean(excess, excess.size() / parts_of_band).max(0), {});
}

std::pair<double, double> signature::occupied() const
{
    constexpr double outside = 0.005; // of the power, on each side
    doubles below = array_of(spectrum).cast<double>();
    add_lines(below, lines, first_frequency, bin_width);
    std::partial_sum(below.begin(), below.end(), below.begin());
    const auto bin_at = [&](double share) {
        return std::lower_bound(below.begin(), below.end() - 1, share * below.tail(1)[0]) -
               below.begin();
    };
    const index_t low = bin_at(outside);
    const index_t end = bin_at(1 - outside) + 1;
    return { first_frequency + (low + end) * bin_width / 2, (end - low) * bin_width };
}

doubles signature_cells(const signature& s, double first, double width, index_t count)
{
    const auto bins = static_cast<index_t>(s.spectrum.size());
    const doubles values =
        array_of(s.spectrum).cast<double>() - (s.fills_band() ? 1.0 / bins : 0.0);
    doubles below = doubles::Zero(bins + 1);
    std::partial_sum(values.begin(), values.end(), below.begin() + 1);
    const doubles edges = doubles::NullaryExpr(count + 1, [&](index_t k) {
        const double place = std::clamp((first + k * width - s.first_frequency) / s.bin_width,
                                        0.0, static_cast<double>(bins));
        const index_t bin = std::min(static_cast<index_t>(place), bins - 1);
        return below[bin] + (place - bin) * values[bin];
    });
    return edges.tail(count) - edges.head(count);
}

void add_lines(doubles& cells, const lines_t& lines, double first, double width)
{
    for (const auto& line : lines) {
        const double place = (line.frequency - first) / width;
        if (place >= 0 && place < cells.size()) {
            cells[static_cast<index_t>(place)] += line.power;
        }
    }
}

} // namespace gr::kernelsense
