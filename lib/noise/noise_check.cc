#include "noise/noise_check.h"

#include "dsp/smoothing.h"
#include "stats/laws.h"

namespace gr::kernelsense {
namespace {

// The limits are 3 dB up and 10 dB down. Half a decibel allows for the error of a level.
constexpr double louder_db = 2.5;
constexpr double too_quiet_db = -9.5;
constexpr double site_noise_db = 3; // what an antenna may add besides

constexpr std::array<index_t, 3> wanted_parts{ 512, 64, 8 }; // for carriers up to wide signals
constexpr double false_shape_chance = 2e-6; // in a window of noise, at each resolution
constexpr double least_signal_share = 5e-3; // of the noise's power: less is a spur
constexpr double least_peak = 1.5;          // a receiver's own ripple may stand this high
constexpr double least_peak_on_site = 2.2;  // and a site's colour this high
constexpr double margin = 1.3;              // for colour that the recording did not show
constexpr double peak_quantile = 0.97;      // the rest of a recording may hold stray bursts
constexpr double floor_deviations = 3;      // of error that are allowed in a window's floor
constexpr double floor_quantile = 0.2;      // so a signal may cover three quarters of the band

} // namespace

double level_db(const observation& seen)
{
    return decibels(seen.window.power / seen.noise.power.value_or(NAN));
}

bool is_too_quiet(const observation& seen)
{
    return level_db(seen) - seen.noise.drift_db <= too_quiet_db;
}

bool has_steady_floor(const observation& seen)
{
    const noise_model& noise = seen.noise;
    return noise.drifts && !seen.has_new_outline &&
           (!noise.power ||
            std::abs(decibels(std::exp((seen.log_colour - noise.usual_colour).mean()))) <
                louder_db);
}

noise_check::noise_check(noise_recording& recording, const noise_model& noise, bool site_noise)
    : d_whole_band(recording.through().layout().is_whole_band()),
      d_louder_db(louder_db + (site_noise ? site_noise_db : 0))
{
    const spectrum_layout& layout = recording.through().layout();
    const double all_bins = static_cast<double>(layout.segments) * layout.bins;
    const double floor_error = 1 + floor_deviations / std::sqrt(all_bins);
    for (std::size_t i = 0; i < resolutions; ++i) {
        const index_t parts = d_parts[i] =
            divisor_from(i == 0 ? layout.bins : d_parts[i - 1], wanted_parts[i]);
        const double by_chance =
            power_tail_point(all_bins / parts, false_shape_chance / parts) * floor_error *
            (site_noise ? margin : 1);
        d_limits[i] = std::max({ by_chance, site_noise ? least_peak_on_site : least_peak,
                                 1 + least_signal_share * parts });
    }
    d_strongest_spur = std::max(least_signal_share, (d_limits[0] - 1) / d_parts[0]);
    if (noise.white) {
        return;
    }

    // What the noise itself does, in all but its rarest windows, is no departure from it.
    std::array<std::vector<double>, resolutions> recorded;
    std::vector<double> strangest;
    replay(recording, noise, [&](const observation& seen) {
        strangest.push_back(seen.strangest_line);
        const peak_ratios found = peaks(seen.whitened_psd);
        for (std::size_t i = 0; i < resolutions; ++i) {
            recorded[i].push_back(found[i]);
        }
    });
    for (std::size_t i = 0; i < resolutions; ++i) {
        d_limits[i] = std::max(d_limits[i], margin * quantile(recorded[i], peak_quantile));
    }
    d_strongest_spur = std::max(d_strongest_spur, margin * quantile(strangest, peak_quantile));
}

noise_check::peak_ratios noise_check::peaks(const floats& whitened_psd) const
{
    peak_ratios found{};
    floats parts;
    for (std::size_t i = 0; i < resolutions; ++i) {
        parts = group_means(i == 0 ? whitened_psd : parts, d_parts[i]);
        found[i] = parts.maxCoeff();
    }
    const double floor = std::max(quantile(parts, floor_quantile), least_double);
    for (double& peak : found) {
        peak /= floor;
    }
    return found;
}

bool noise_check::is_louder(const observation& seen) const
{
    // Bursts that were blanked, or that made the window so uneven, may have been a signal.
    constexpr double bursty = 4; // times the steady noise: a site's own impulses stay under it
    constexpr double uneven = 1.5; // as a step of 8 dB in the middle would make it
    if (1 - seen.window.blanked_share <= 1 / bursty || seen.window.unevenness >= uneven) {
        return true;
    }
    if (!seen.noise.power) {
        return false;
    }
    const double limit_db = d_louder_db + seen.noise.drift_db;
    // A carrier at DC is removed with the receiver's offset, but it is power all the same.
    const double with_dc = decibels((seen.window.power + seen.window.dc_power) /
                                    (*seen.noise.power + seen.noise.dc_power));
    return level_db(seen) >= limit_db ||
           (d_whole_band && with_dc >= std::max(limit_db, d_louder_db));
}

cause noise_check::departure(const observation& seen) const
{
    if (is_louder(seen)) {
        return cause::louder;
    }
    if (seen.has_new_outline || seen.strangest_line > d_strongest_spur) {
        return cause::shape;
    }
    const peak_ratios found = peaks(seen.whitened_psd);
    return std::equal(found.begin(), found.end(), d_limits.begin(), std::less_equal<>())
               ? cause::none
               : cause::shape;
}

} // namespace gr::kernelsense
