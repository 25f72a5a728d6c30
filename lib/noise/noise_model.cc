#include "noise/noise_model.h"

#include "dsp/sample_sums.h"
#include "dsp/smoothing.h"
#include "stats/laws.h"

#include <volk/volk.h>

namespace gr::kernelsense {
namespace {

constexpr double impulsive_kurtosis = 1.15; // times the Gaussian's; milder tails are left alone
constexpr index_t spur_surroundings = 8;    // bins each side, whose median is a spur's floor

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
    std::vector<double> dc_powers;
    double kurtosis = 0;
    doubles psd;

    noise_statistics(noise_recording& recording, bool blank_impulses)
        : psd(doubles::Zero(recording.through().layout().bins))
    {
        const double windows = recording.count();
        recording.replay(blank_impulses, [&](const measurement& m) {
            powers.push_back(m.power);
            dc_powers.push_back(m.dc_power);
            kurtosis += blank_impulses ? 0 : relative_kurtosis(m.samples) / windows;
            // Each window counts alike, whatever the gain was.
            psd +=
                m.psd.cast<double>() / (std::max<double>(m.psd.mean(), least_double) * windows);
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

struct smoothed_psd {
    doubles floor; //!< with the spurs in it
    doubles spurs; //!< zero between them
};

//! Smooths as widely as precision asks, but keeps each detail that is beyond chance.
smoothed_psd smooth(const doubles& psd, double averages)
{
    constexpr double wanted_averages = 2000; // on each side of a bin, for an error under 2%
    constexpr index_t finest_colour = 128;   // parts of the band, which smoothing must not blur
    constexpr double spur_significance = 3e-5; // for each bin: about one false spur in a PSD
    constexpr double least_spur = 1.25;        // times its floor; a lower one is harmless
    constexpr double detail_deviations = 4.5;
    constexpr double deepest_notch = 1e-9; // bounds the whitening
    const index_t widest =
        std::min(std::lround(wanted_averages / averages), psd.size() / finest_colour);
    const doubles around = running_median(psd, std::max(widest, spur_surroundings));
    const double by_chance = power_tail_point(averages, spur_significance);
    const doubles spurs = (psd > std::max(least_spur, by_chance) * around).select(psd, 0);
    const doubles rest = (spurs > 0).select(around, psd);
    doubles estimate = running_mean(rest, widest);
    for (index_t reach = widest / 4; reach > 0; reach /= 4) {
        const doubles finer = running_mean(rest, reach);
        const double limit = detail_deviations / std::sqrt(averages * (2 * reach + 1));
        estimate = ((finer / estimate).log().abs() > limit).select(finer, estimate);
    }
    return { estimate.max(spurs).max(deepest_notch), spurs };
}

} // namespace

noise_model::noise_model(const spectrum_layout& layout)
    : whitening(floats::Ones(layout.bins)), line_floor(whitening)
{
}

noise_model::noise_model(noise_recording& recording) : noise_model(recording.through().layout())
{
    if (recording.count() == 0) {
        return;
    }
    const front_end& through = recording.through();
    windows = recording.count();
    noise_statistics seen(recording, false);
    impulsive = through.is_coherent() && seen.kurtosis > impulsive_kurtosis;
    if (impulsive) {
        seen.psd = noise_statistics(recording, true).psd;
    }
    dc_power = quantile(seen.dc_powers, 0.5);

    const double averages = windows * through.layout().segments;
    const double floats_each = through.kept_samples() * (through.layout().iq ? 2 : 1);
    white = is_flat(seen.psd, averages) && is_gaussian(seen.kurtosis, windows * floats_each) &&
            has_steady_level(seen.powers, floats_each);
    power = white ? array_of(seen.powers).mean() : quantile(seen.powers, 0.5);
    if (white) {
        return;
    }
    constexpr double scalloping = 2.5; // a spur between two bins is this much above either
    const smoothed_psd psd = smooth(seen.psd, averages);
    const doubles spur_excess =
        (psd.spurs - running_median(psd.floor, spur_surroundings)).max(0);
    whitening = psd.floor.inverse().cast<float>();
    line_floor = (scalloping * running_max(spur_excess, 1) + psd.floor).cast<float>();
}

observation observe(const measurement& window, const noise_model& noise, floats& whitened_psd)
{
    whitened_psd.resize(window.psd.size());
    volk_32f_x2_multiply_32f(whitened_psd.data(), window.psd.data(), noise.whitening.data(),
                             whitened_psd.size());
    return { window, noise, whitened_psd };
}

void replay(noise_recording& recording, const noise_model& noise,
            const std::function<void(const observation&)>& visit, bool overlapping)
{
    floats whitened_psd;
    recording.replay(
        noise.impulsive, [&](const measurement& m) { visit(observe(m, noise, whitened_psd)); },
        overlapping);
}

} // namespace gr::kernelsense
