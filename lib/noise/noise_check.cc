#include "noise/noise_check.h"

#include "stats/laws.h"
#include "dsp/smoothing.h"

#include <volk/volk.h>

namespace gr::kernelsense {

shape_check::shape_check(const noise_windows& noise, const noise_profile& profile,
                         const observer& through, bool site_noise)
    : d_whitening(profile.whitening), d_whitened(profile.whitening.size())
{
    const spectrum_layout& layout = through.spectrum().layout();
    constexpr double chance = 2e-6;      // that noise passes a limit, at each scale
    constexpr double least_share = 5e-3; // of the noise's power: less is a spur, not a signal
    const double least_ratio = site_noise ? 2.2 : 1.5;
    index_t parts = layout.bins;
    for (const index_t wanted : { 512, 64, 8 }) {
        parts = divisor_from(parts, wanted);
        const double each = static_cast<double>(layout.segments) * layout.bins / parts;
        const double unsure_floor = 1 + 3 / std::sqrt(layout.segments * layout.bins);
        const double by_chance =
            power_tail_point(each, chance / parts) * unsure_floor * (site_noise ? 1.3 : 1);
        d_scales.push_back(
            { parts, std::max({ by_chance, least_ratio, 1 + least_share * parts }) });
    }
    if (profile.white) {
        return;
    }

    // What the noise itself does, in all but its rarest windows, is no departure from it.
    std::vector<std::vector<double>> seen(d_scales.size());
    noise.replay([&] {
        const std::vector<double> found = peaks(through.spectrum().power());
        for (std::size_t i = 0; i < found.size(); ++i) {
            seen[i].push_back(found[i]);
        }
    });
    for (std::size_t i = 0; i < seen.size(); ++i) {
        d_scales[i].limit = std::max(d_scales[i].limit, 1.3 * quantile(seen[i], 0.97));
    }
}

std::vector<double> shape_check::peaks(const floats& power)
{
    volk_32f_x2_multiply_32f(d_whitened.data(), power.data(), d_whitening.data(), power.size());
    std::vector<double> found;
    floats parts;
    for (const scale& s : d_scales) {
        parts = group_means(found.empty() ? d_whitened : parts, s.parts);
        found.push_back(parts.maxCoeff());
    }
    // The floor is the second lowest eighth, so a signal may cover three quarters of the band.
    const double floor = std::max(quantile(parts, 0.2), 1e-300);
    for (double& peak : found) {
        peak /= floor;
    }
    return found;
}

bool shape_check::differs(const floats& power)
{
    const std::vector<double> found = peaks(power);
    return !std::equal(found.begin(), found.end(), d_scales.begin(),
                       [](double peak, const scale& s) { return peak <= s.limit; });
}

} // namespace gr::kernelsense
