#include "evidence/modulation/modulation_detector.h"

namespace gr::kernelsense {
namespace {

//! The shares of noise that a band may have. It is known only roughly, so the kindest counts.
std::vector<double> likely_noise(const measurement& window, const spectrum_layout& layout,
                                 double center, double width)
{
    constexpr double error = 1.15;
    if (const std::optional<double> share = noise_share(window, layout, center, width)) {
        return { *share / error, *share, *share * error, *share * error * error };
    }
    // With no gap in view, there is no more noise than in the lowest parts of the band.
    constexpr double lowest_share = 0.2; // of the parts, since the very lowest is so by chance
    const double most = error * quantile(floats(window.parts), lowest_share) /
                        std::max(window.parts.mean(), least_float);
    return { 0, 0.3 * most, 0.55 * most, 0.7 * most, 0.85 * most, most };
}

} // namespace

std::optional<double> noise_share(const measurement& window, const spectrum_layout& layout,
                                  double center, double width)
{
    constexpr double least_flank = 0.25; // of the width
    constexpr index_t wanted_bins = 256; // for a level good to 6%
    const auto bin_at = [&](double hertz) {
        return std::clamp<index_t>(std::lround((hertz - layout.low_edge()) / layout.bin_width),
                                   0, layout.bins);
    };
    const span own{ bin_at(center - width / 2), bin_at(center + width / 2) };
    const index_t reach = std::max(own.size(), wanted_bins / layout.segments);
    double level = INFINITY;
    for (const span flank : { span{ std::max<index_t>(0, own.first - reach), own.first },
                              span{ own.end, std::min(layout.bins, own.end + reach) } }) {
        if (flank.size() >= least_flank * reach) {
            // The median of a mean of n powers is low by about 1 / 3n.
            const double median =
                quantile(floats(window.psd.segment(flank.first, flank.size())), 0.5);
            level = std::min(level, median / (1 - 0.31 / layout.segments));
        }
    }
    return std::isfinite(level) && own.size() > 0
               ? std::optional(
                     level /
                     std::max(window.psd.segment(own.first, own.size()).mean(), least_float))
               : std::nullopt;
}

modulation_detector::modulation_detector(modulation_examples known,
                                         const spectrum_layout& layout)
    : d_known(std::move(known)), d_layout(layout)
{
    for (const embedding& example : d_known.examples) {
        d_least_on = std::min(d_least_on, example[on_share]);
    }
}

std::unique_ptr<detector::scratch> modulation_detector::make_scratch() const
{
    return std::make_unique<findings>(d_layout, d_known.band);
}

std::optional<double> modulation_detector::follow(const observation& seen, scratch& space,
                                                  const identity& lead,
                                                  bool /*is_scored*/) const
{
    constexpr index_t enough = 1 << 14; // samples, for an error far under any spread
    constexpr float clear = 0.004F;     // the mean variance of the embedding
    constexpr float all_at_once = 3.5F; // times their mean square, which one alone may reach
    constexpr double uneven = 1.5;      // more than a site's impulses leave
    const waveform_band& band = d_known.band;
    auto& found = static_cast<findings&>(space);
    const double low = d_layout.low_edge() + band.width / 2;
    const double center =
        std::clamp(band.center + (std::isnan(lead.carrier_offset) ? 0 : lead.carrier_offset),
                   low, std::max(low, low + d_layout.width() - band.width));
    const modulation_moments moments(found.extract(seen.window, center - band.center, enough));
    found.is_uneven = seen.window.unevenness > uneven;
    found.is_clear = false;
    float least = INFINITY;
    bool is_told = true;
    float most_on = 0;
    for (const double noise : likely_noise(seen.window, d_layout, center, band.width)) {
        const auto own = moments.without(noise);
        is_told = is_told && own;
        if (!own) {
            continue;
        }
        most_on = std::max(most_on, own->mean[on_share]);
        const embedding weights = (d_known.spread.square() + own->variance).inverse();
        for (const embedding& example : d_known.examples) {
            const embedding deviations = departure(own->mean, example).square() * weights;
            const float distance =
                std::max(deviations.maxCoeff(), all_at_once * deviations.mean());
            found.is_clear = distance < least ? own->variance.mean() < clear : found.is_clear;
            least = std::min(least, distance);
        }
    }
    // The start of a steady transmission is a burst too, but a faint burst is far likelier
    // none.
    constexpr float brief = 0.4F; // of the least share of the time that any example is on
    found.is_uneven |= !found.is_clear && most_on > 0 && most_on < brief * d_least_on;
    found.distance = std::sqrt(least) / d_known.margin;
    found.distance = is_told || found.distance <= 1 ? found.distance : NAN;
    return 0;
}

testimony modulation_detector::testify(const scratch& space, double /*snr*/) const
{
    const auto& found = static_cast<const findings&>(space);
    if (found.distance <= 1 && found.is_clear) {
        return testimony::agrees;
    }
    // Bursts across the band have humps by chance, so they get no benefit of the doubt.
    return found.distance > 1 || found.is_uneven ? testimony::lacking : testimony::unsure;
}

std::string modulation_detector::remark(const scratch& space) const
{
    const double distance = static_cast<const findings&>(space).distance;
    return std::isnan(distance) ? "too weak to tell"
                                : fmt::format("{:.2g} margins away", distance);
}

} // namespace gr::kernelsense
