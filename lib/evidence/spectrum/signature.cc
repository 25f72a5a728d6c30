#include "evidence/spectrum/signature.h"

#include "dsp/fourier.h"
#include "evidence/spectrum/occupied_band.h"
#include "dsp/smoothing.h"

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

//! The periodic part of a spectrum's relative wiggle, as pilots and cyclic prefixes make it.
doubles periodic_ripple(const doubles& wiggle)
{
    return keep_lags(wiggle, [](const doubles& magnitudes) {
        // Echoes and filters live in the first lags. A hump spreads over many, so a lag must
        // stand clear of its neighbours.
        constexpr index_t channel_lags = 12;
        constexpr double faintest = 0.015;
        doubles mirrored(2 * magnitudes.size());
        mirrored << magnitudes, magnitudes.reverse();
        const doubles usual = running_median(mirrored, 32).head(magnitudes.size());
        doubles peaks =
            (magnitudes > 4.5 * usual && magnitudes > faintest).select(magnitudes, 0);
        peaks.head(channel_lags) = 0;
        // A ripple that changes phase across the band spills into the lags beside its own.
        return (running_max(peaks, 3) > 0.15 * peaks.maxCoeff() && magnitudes > 2.5 * usual)
            .eval();
    });
}

//! What stands above the floor inside a band, less the lags that are estimation noise.
doubles denoised_excess(const average_spectrum& spectrum, const occupied_band& band)
{
    const auto inside = band.floor > 0;
    const double lag_noise =
        std::sqrt(2 * inside.select(spectrum.power, 0).square().sum() / spectrum.averages) /
        spectrum.power.size();
    const doubles smooth = keep_lags(
        inside.select(spectrum.power - band.floor, 0),
        [&](const doubles& magnitudes) { return (magnitudes > 3 * lag_noise).eval(); });
    return inside.select(smooth.max(0), 0);
}

//! A carrier sits in the middle of a signal and a pilot on its edge. Other lines are spurs.
bool belongs(const signature::line& line, const average_spectrum& spectrum,
             const occupied_band& band, const doubles& excess)
{
    const auto width = static_cast<double>(band.high - band.low);
    const double bin = (line.frequency - spectrum.first_center) / spectrum.bin_width;
    const double from_middle = bin - (band.low + band.high - 1) / 2.0;
    if (std::abs(from_middle) <= 0.02 * width + 1) {
        return line.power > 0.03 * band.power;
    }
    if (std::abs(std::abs(from_middle) - width / 2) > 0.08 * width) {
        return false;
    }
    const doubles smooth = running_mean(excess, std::lround(0.01 * width));
    const double here = smooth[wrap(std::lround(bin), excess.size())];
    const double further_in = smooth[wrap(
        std::lround(bin - std::copysign(0.06 * width, from_middle)), excess.size())];
    return here > 0.1 * further_in && here < 0.85 * further_in &&
           line.power > 0.005 * band.power;
}

//! Where an upright edge with the same area would stand. Unlike the box, it ignores the floor's
//! tilt.
double lower_half_power_edge(const doubles& excess, index_t box_edge, index_t width)
{
    const index_t slope = width / 12;
    const index_t top = box_edge + slope;
    const double height = excess.segment(top, slope / 2 + 1).mean();
    return top - std::min(excess.head(top).sum() / std::max(height, 1e-300), 2.0 * slope);
}

signature assemble(const average_spectrum& source, const doubles& spectrum, lines_t lines)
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

lines_t extract_lines(average_spectrum& spectrum)
{
    doubles& power = spectrum.power;
    const doubles around = running_median(power, 12);
    const doubles excess = power - around;
    const double ratio = std::max(1.5, 1 + 6 / std::sqrt(spectrum.averages));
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
        // A Hann window leaves about half of a line, or more, in its top bin.
        if (excess[peak] >= 0.35 * sum) {
            const double middle =
                (excess.segment(low, count) * doubles::LinSpaced(count, low, high)).sum() / sum;
            lines.push_back({ spectrum.frequency(middle), sum });
            power.segment(low, count) = around.segment(low, count);
        }
    }
    std::sort(lines.begin(), lines.end(),
              [](const auto& a, const auto& b) { return a.power > b.power; });
    lines.erase(std::find_if(lines.begin(), lines.end(),
                             [&](const auto& line) { return line.power < 1e-5; }),
                lines.end());
    return lines;
}

std::optional<signature> find_signature(average_spectrum spectrum)
{
    const index_t bins = spectrum.power.size();
    lines_t lines = extract_lines(spectrum);
    const std::optional<occupied_band> band = find_occupied_band(spectrum.power);
    const doubles excess = band ? denoised_excess(spectrum, *band) : doubles::Zero(bins).eval();

    // Lines are the signal itself when they are a comb, or when there is little else.
    lines_t strong(lines.begin(),
                   std::find_if(lines.begin(), lines.end(), [&](const auto& line) {
                       return line.power < 0.01 * lines[0].power;
                   }));
    strong.resize(std::min<std::size_t>(strong.size(), 1024));
    const double in_lines = total_power(strong);
    const bool lines_lead =
        in_lines > 0.25 && in_lines > (strong.size() >= 5 ? 1 : 10) * excess.sum();

    const doubles trend = running_mean(running_mean(spectrum.power, bins / 32), bins / 32);
    const doubles wiggle = spectrum.power / trend.max(1e-12) - 1;
    const doubles ripple = periodic_ripple(wiggle);
    bool fills_band = (ripple != 0).any() && in_lines < 0.8;
    if (fills_band && band) {
        // Ripple beyond the edges shows that they are the channel's or the load's.
        const doubles agreement = wiggle * ripple;
        const auto inside = band->floor > 0;
        const double within = inside.select(agreement, 0).sum() / inside.count();
        const double beyond =
            inside.select(0, agreement).sum() / std::max<index_t>(1, bins - inside.count());
        fills_band = !band->deep && beyond > 0.25 * within;
    }
    if (fills_band) {
        signature found = assemble(spectrum, (1 + ripple).max(0), {});
        found.fills_band = true;
        found.center = spectrum.frequency((bins - 1) / 2.0);
        return found;
    }
    if (lines_lead) {
        return assemble(spectrum, excess, strong);
    }
    if (!band || !(excess.sum() > 0)) {
        return {};
    }

    lines.erase(std::remove_if(
                    lines.begin(), lines.end(),
                    [&](const auto& line) { return !belongs(line, spectrum, *band, excess); }),
                lines.end());
    signature found = assemble(spectrum, excess, lines);
    found.flat_top = band->flat_top;
    if (band->flat_top) {
        const index_t width = band->high - band->low;
        const double high =
            bins - lower_half_power_edge(excess.reverse(), bins - band->high, width);
        found.center = spectrum.frequency(
            (lower_half_power_edge(excess, band->low, width) + high - 1) / 2);
    }
    return found;
}

doubles signature_cells(const signature& s, double first, double width, index_t count)
{
    const auto bins = static_cast<index_t>(s.spectrum.size());
    const doubles values =
        array_of(s.spectrum).cast<double>() - (s.fills_band ? 1.0 / bins : 0.0);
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
