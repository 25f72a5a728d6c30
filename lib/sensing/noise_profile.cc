#include "sensing/noise_profile.h"

#include "kernels/sample_sums.h"
#include "sensing/signature.h"
#include "stats/laws.h"
#include "stats/smoothing.h"

namespace gr::kernelsense {
namespace {

//! The fourth moment of a window over that of Gaussian noise of the same power.
double peakiness(sample_view samples)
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

bool is_flat(const doubles& spectrum, double averages)
{
    constexpr double level = 5e-4;
    for (index_t least = 2; least < 4 * spectrum.size(); least *= 4) {
        const index_t groups = divisor_from(spectrum.size(), least);
        const double count = averages * spectrum.size() / groups;
        const doubles means = group_means(spectrum.cast<float>(), groups).cast<double>();
        // The taper and the filled DC bin add up to a hundredth to the variance.
        if (chi2_tail(groups - 1, (means - 1).square().sum() * count /
                                      (1.01 + 3 / std::sqrt(count * groups))) < level ||
            means.maxCoeff() > power_tail_point(count, level / groups)) {
            return false;
        }
    }
    return true;
}

//! Smooths as widely as precision asks, but keeps each detail that is beyond chance.
doubles denoise(const doubles& spectrum, double averages, doubles& spurs)
{
    const index_t widest = std::min(std::lround(2000 / averages), spectrum.size() / 128);
    const doubles around = running_median(spectrum, std::max<index_t>(widest, 8));
    const double chance = power_tail_point(averages, 3e-5);
    spurs = (spectrum > std::max(1.25, chance) * around).select(spectrum, 0);
    const doubles rest = (spurs > 0).select(around, spectrum);
    doubles estimate = running_mean(rest, widest);
    for (index_t reach = widest / 4; reach > 0; reach /= 4) {
        const doubles finer = running_mean(rest, reach);
        const double limit = 4.5 / std::sqrt(averages * (2 * reach + 1));
        estimate = ((finer / estimate).log().abs() > limit).select(finer, estimate);
    }
    return estimate.max(spurs).max(1e-9);
}

doubles high_passed(const doubles& values, index_t reach)
{
    return values - running_mean(values, reach);
}

} // namespace

noise_profile::noise_profile(const noise_windows& noise, observer& through, bool may_blank)
    : whitening(floats::Ones(through.spectrum().layout().bins)), line_floor(whitening)
{
    if (noise.count() == 0) {
        return;
    }
    windows = noise.count();
    std::vector<double> powers;
    std::vector<double> dc_powers;
    double peaks = 0;
    doubles spectrum = doubles::Zero(whitening.size());
    const auto add_spectrum = [&] {
        // Each window counts alike, whatever the gain was.
        const floats& bins = through.spectrum().power();
        spectrum += bins.cast<double>() / (std::max<double>(bins.mean(), 1e-300) * windows);
    };
    noise.replay([&] {
        powers.push_back(through.power());
        dc_powers.push_back(through.dc_power());
        peaks += peakiness(through.samples()) / windows;
        add_spectrum();
    });
    if (may_blank && peaks > 1.15) {
        through.spectrum().blank_impulses();
        spectrum = 0;
        noise.replay(add_spectrum);
    }
    power = quantile(powers, 0.5);
    dc_power = quantile(dc_powers, 0.5);

    const double averages = windows * through.spectrum().layout().segments;
    const double floats_each = through.samples().floats();
    const double level_spread =
        (array_of(powers) / array_of(powers).mean() - 1).square().sum() * floats_each / 2;
    white = is_flat(spectrum, averages) &&
            std::abs(peaks - 1) < 0.01 + 8 / std::sqrt(windows * floats_each) &&
            chi2_tail(windows - 1, level_spread) > 1e-3;
    if (white) {
        power = array_of(powers).mean();
        return;
    }
    doubles spurs;
    const doubles smooth = denoise(spectrum, averages, spurs);
    whitening = smooth.inverse().cast<float>();
    // Between two bins a spur stands up to 2.5 times as high as in either.
    line_floor =
        smooth.max(2.5 * running_max((spurs - running_median(smooth, 8)).max(0), 1) + smooth)
            .cast<float>();
}

double search_range(const signal_template& t, const sensing_settings& settings)
{
    if (t.shape.roams && !settings.max_offset) {
        return settings.sample_rate / 2;
    }
    const double frequency = settings.center_frequency.value_or(t.center_frequency.value_or(0));
    const double usual =
        std::max(std::min(25e3, 0.02 * settings.sample_rate), 60e-6 * std::abs(frequency));
    return settings.max_offset.value_or(std::min(usual, settings.sample_rate / 4));
}

void require_quiet(sample_view noise, const signal_template& t,
                   const sensing_settings& settings)
{
    // Whitening would hide a transmitter that is in the noise, so look for it here. Receivers
    // have broad colour of their own: only the template's fine detail counts as evidence.
    noise.size = std::min(noise.size, std::size_t{ 1 } << 22);
    average_spectrum spectrum(noise, settings.sample_rate, resolution_for(noise.size, 4096));
    const doubles with_lines = spectrum.power;
    const std::vector<signature::line> lines = extract_lines(spectrum);
    const index_t bins = spectrum.power.size();
    const double first = spectrum.frequency(-0.5) - settings.channel_offset;
    doubles expected = signature_cells(t.shape, first, spectrum.bin_width, bins);
    if (array_of(t.shape.spectrum).sum() < 0.7) {
        add_lines(expected, t.shape.lines, first, spectrum.bin_width);
        expected = running_mean(expected, 1);
        spectrum.power = running_mean(with_lines, 1);
    }
    if (!(expected.square().sum() > 0)) {
        return;
    }

    const auto width = t.shape.fills_band
                           ? bins / 3
                           : std::lround(std::pow(expected.sum(), 2) / expected.square().sum());
    const index_t reach = std::max<index_t>(8, width > bins / 8 ? width / 12 : width);
    const doubles pattern = high_passed(expected, reach);
    const doubles detail = high_passed(spectrum.power, reach);
    const double jitter = spectrum.power.square().sum() / spectrum.averages;
    const double detail_energy = std::max(detail.square().sum() - jitter, 0.05 * jitter);
    circular_correlator correlate((pattern * bins).cast<float>());
    const doubles agreement =
        correlate((detail * bins).cast<float>()).cast<double>() / (bins * bins);

    const double range = search_range(t, settings) + spectrum.bin_width;
    const double centered = t.iq && !t.shape.fills_band ? -t.shape.center : 0;
    for (index_t shift = -bins / 2; shift < bins / 2; ++shift) {
        const double offset = shift * spectrum.bin_width;
        if (std::min(std::abs(offset), std::abs(offset - centered)) > range) {
            continue;
        }
        const double match = agreement[wrap(shift, bins)];
        const double share = match / pattern.square().sum(); // of the noise's power
        const bool has_pilot =
            !t.shape.lines.empty() &&
            std::any_of(lines.begin(), lines.end(), [&](const auto& line) {
                const signature::line& pilot = t.shape.lines[0];
                return std::abs(line.frequency - settings.channel_offset - pilot.frequency -
                                offset) < spectrum.bin_width &&
                       std::abs(std::log(line.power / (share * pilot.power))) < 1;
            });
        const bool significant =
            match > (has_pilot ? 3 : 5) * std::sqrt(2 * jitter / bins * pattern.square().sum());
        const bool alike =
            has_pilot || match * share > (t.shape.fills_band ? 0.08 : 0.45) * detail_energy;
        require(!significant || !alike || share < (has_pilot ? 0.01 : 0.1),
                "the noise recording holds the transmitter, at about {:.0f}% of its power: "
                "record the noise with the transmitter off, "
                "on an empty channel nearby, or without the antenna",
                std::min(100.0, 100 * share));
    }
}

} // namespace gr::kernelsense
