#include "noise/noise_model.h"

#include "dsp/sample_sums.h"
#include "dsp/smoothing.h"
#include "stats/laws.h"

namespace gr::kernelsense {
namespace {

//! The fourth moment of a window over that of Gaussian noise of the same power.
double relative_kurtosis(sample_view samples)
{
    const double power = mean_power(samples);
    const floats squares = array_of(samples).square() / static_cast<float>(power);
    const double fourth =
        samples.iq ? Eigen::Map<const Eigen::Array2Xf>(squares.data(), 2, samples.size)
                         .colwise()
                         .sum()
                         .square()
                         .mean()
                   : squares.square().mean();
    const double dims = samples.floats(); // dividing by the window's own power shrinks it
    return fourth / (samples.iq ? 2 : 3) * (dims + 2) / dims;
}

//! What is gathered from a recording's windows.
struct noise_statistics {
    std::vector<double> powers;
    std::vector<double> levels; //!< of the PSD, which has no impulses
    std::vector<double> dc_powers;
    double kurtosis = 0;
    doubles psd;

    noise_statistics(noise_recording& recording)
        : psd(doubles::Zero(recording.through().layout().bins))
    {
        const double windows = recording.count();
        recording.replay([&](const measurement& m) {
            powers.push_back(m.power);
            levels.push_back(std::max<double>(m.psd.mean(), least_float));
            dc_powers.push_back(m.dc_power);
            kurtosis += relative_kurtosis(m.samples) / windows;
            // Each window counts alike, whatever the gain was.
            psd += m.psd.cast<double>() / (levels.back() * windows);
        });
    }
};

//! Tests the PSD for colour and for spurs, in groups of bins of every size.
bool is_flat(const doubles& psd, double averages)
{
    constexpr double significance = 5e-4; // of each test: white noise fails under 1% in all
    constexpr double mean_deviations = 3; // of error in the mean that the PSD was divided by
    constexpr double taper_excess = 1.01; // the taper and the filled DC bin add to the variance
    for (index_t least = 2; least < 4 * psd.size(); least *= 4) {
        const index_t groups = divisor_from(psd.size(), least);
        const double count = averages * psd.size() / groups;
        const doubles means = group_means(psd.cast<float>(), groups).cast<double>();
        const double variance = taper_excess + mean_deviations / std::sqrt(count * groups);
        if (chi2_tail(groups - 1, (means - 1).square().sum() * count / variance) <
                significance ||
            means.maxCoeff() > power_tail_point(count, significance / groups)) {
            return false;
        }
    }
    return true;
}

bool is_gaussian(double kurtosis, double floats_seen)
{
    constexpr double harmless_excess = 0.01;
    constexpr double sampling_error = 8; // over the root of the count: five deviations
    return std::abs(kurtosis - 1) < harmless_excess + sampling_error / std::sqrt(floats_seen);
}

bool has_steady_level(const std::vector<double>& powers, double floats_each)
{
    constexpr double significance = 1e-3;
    const double spread =
        (array_of(powers) / array_of(powers).mean() - 1).square().sum() * floats_each / 2;
    return chi2_tail(powers.size() - 1.0, spread) > significance;
}

//! Takes the lines out of a PSD that is a mean of so many periodograms.
std::vector<spectral_line> take_spurs(doubles& psd, double averages,
                                      const spectrum_layout& layout)
{
    constexpr index_t surroundings = 12; // slots each side, whose median is a spur's floor
    constexpr double false_spur_chance = 0.02;
    const index_t width = layout.bins / layout.slots;
    const doubles slots = group_means(psd.cast<float>(), layout.slots).cast<double>();
    const doubles floor = running_median(slots, surroundings).max(least_float);
    std::vector<spectral_line> spurs =
        find_lines((slots / floor).cast<float>(),
                   line_limit(layout.slots, averages * width, false_spur_chance));
    for (spectral_line& spur : spurs) {
        spur.role = line_role::background;
        psd.segment(spur.first * width, spur.size() * width) = floor[spur.peak];
    }
    return spurs;
}

//! Smooths as widely as precision asks, but keeps each detail that is beyond chance.
doubles smooth(const doubles& psd, double averages)
{
    constexpr double wanted_averages = 2000; // on each side of a bin, for an error under 2%
    constexpr index_t finest_colour = 128;   // parts of the band, which smoothing must not blur
    constexpr double detail_deviations = 4.5;
    constexpr double deepest_notch = 1e-9; // bounds the whitening
    const index_t widest =
        std::min(std::lround(wanted_averages / averages), psd.size() / finest_colour);
    doubles estimate = running_mean(psd, widest);
    for (index_t reach = widest / 4; reach > 0; reach /= 4) {
        const doubles finer = running_mean(psd, reach);
        const double limit = detail_deviations / std::sqrt(averages * (2 * reach + 1));
        estimate = ((finer / estimate).log().abs() > limit).select(finer, estimate);
    }
    return estimate.max(deepest_notch);
}

} // namespace

noise_model::noise_model(const spectrum_layout& layout)
{
    set_whitening(floats::Ones(layout.bins), layout);
}

noise_model::noise_model(noise_recording& recording) : noise_model(recording.through().layout())
{
    const front_end& through = recording.through();
    const spectrum_layout& layout = through.layout();
    drifts = through.is_coherent() && !recording.is_ideal();
    if (recording.count() == 0) {
        return;
    }
    windows = recording.count();
    noise_statistics seen(recording);
    dc_power = quantile(seen.dc_powers, 0.5);

    const double averages = windows * layout.segments;
    const double floats_each = through.kept_samples() * (layout.iq ? 2 : 1);
    white = is_flat(seen.psd, averages) && is_gaussian(seen.kurtosis, windows * floats_each) &&
            has_steady_level(seen.powers, floats_each);
    power = white ? array_of(seen.powers).mean() : quantile(seen.powers, 0.5);
    if (!white) {
        if (drifts) {
            lines = take_spurs(seen.psd, averages, layout);
        }
        set_whitening(smooth(seen.psd, averages).inverse().cast<float>(), layout);
    }
    if (drifts) {
        const double level = quantile(seen.levels, 0.5);
        usual_colour = floats::Constant(layout.parts, static_cast<float>(std::log(level)));
    }
}

void noise_model::set_whitening(floats to, const spectrum_layout& layout)
{
    constexpr float scalloping = 2.5F; // a spur between two bins is this much above either
    constexpr float harmless = 0.05F;  // of the floor: the leakage that a pilot's test can bear
    constexpr float steadiest = 0.3F;  // of a part: the colour's fit skips a stronger line
    whitening = std::move(to);
    line_floor = whitening.inverse();
    const index_t width = layout.bins / layout.slots;
    const index_t part_bins = layout.bins / layout.parts;
    floats parts = group_means(line_floor, layout.parts);
    for (const spectral_line& line : lines) {
        const index_t bin = line.peak * width;
        const double share =
            line.role == line_role::signal ? 0 : line.power * width / part_bins;
        parts[bin / part_bins] +=
            std::min(static_cast<float>(share), steadiest) * line_floor[bin];
    }
    part_whitening = parts.inverse();
    for (const spectral_line& line : lines) {
        if (line.role != line_role::background) {
            continue;
        }
        // All of it may be in any bin of the slots at its peak, and leaks from there.
        const auto height = static_cast<float>(line.power * width);
        const span top{ (line.peak - 1) * width, (line.peak + 2) * width };
        const auto reach = static_cast<index_t>(std::sqrt(height / harmless) / pi);
        for (index_t bin = std::max<index_t>(0, top.first - reach);
             bin < std::min(layout.bins, top.end + reach); ++bin) {
            const auto beyond =
                static_cast<float>(std::max(top.first - bin, bin + 1 - top.end));
            const auto share = static_cast<float>(beyond > 0 ? std::pow(pi * beyond, -2) : 1);
            line_floor[bin] += scalloping * share * height / whitening[bin];
        }
    }
}

} // namespace gr::kernelsense
