#include "noise/noise_model.h"

#include "dsp/sample_sums.h"

#include "stats/laws.h"
#include "dsp/smoothing.h"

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

} // namespace gr::kernelsense
