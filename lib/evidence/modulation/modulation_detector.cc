#include "evidence/modulation/modulation_detector.h"

namespace gr::kernelsense {
namespace {

constexpr double noise_error = 1.15;

std::vector<double> noise_between(double least, double most, index_t steps = 4)
{
    return vector_of(doubles::LinSpaced(steps, least / noise_error, most * noise_error));
}

//! The shares of noise that a band may have.
std::vector<double> likely_noise(const measurement& window, const spectrum_layout& layout,
                                 double center, double width)
{
    constexpr index_t fine = 7; // steps: in a long window, half of a coarser one would show
    if (const std::optional<double> share = noise_share(window, layout, center, width)) {
        // Between two neighbours only the band's own edges are low, and those may hold skirts.
        constexpr double far_lower = 0.25; // than so few bins of noise would be
        const span own = layout.bins_within(center, width);
        const auto bins = window.psd.segment(own.first, own.size());
        const index_t edge = 1 + own.size() / edges_in_band;
        const double power = std::max(bins.mean(), least_float);
        const double most = std::min(bins.head(edge).mean(), bins.tail(edge).mean()) / power;
        return most < far_lower * *share
                   ? noise_between(std::min(most, window.floor / power), most)
                   : noise_between(*share, *share * noise_error, fine);
    }
    // With no gap in view, there is no more noise than in the lowest parts of the band.
    constexpr double lowest_share = 0.2; // of the parts, since the very lowest is so by chance
    return noise_between(0,
                         quantile(floats(window.parts), lowest_share) /
                             std::max(window.parts.mean(), least_float),
                         fine);
}

} // namespace

std::optional<double> noise_share(const measurement& window, const spectrum_layout& layout,
                                  double center, double width)
{
    constexpr double least_flank = 0.25; // of the width
    constexpr index_t wanted_bins = 256; // for a level good to 6%
    const span own = layout.bins_within(center, width);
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
                                         const template_header& header, const calibration& c)
    : d_known(std::move(known)), d_layout(c.layout()),
      d_range(search_range(header, c.settings)), d_roams(header.frequency_agile)
{
    for (const embedding& example : d_known.examples) {
        d_least_on = std::min(d_least_on, example[on_share]);
    }
}

std::unique_ptr<detector::scratch> modulation_detector::make_scratch() const
{
    return std::make_unique<findings>(d_layout, d_known.band);
}

modulation_detector::comparison modulation_detector::compare(const measurement& window,
                                                             double center,
                                                             const std::vector<double>& noises,
                                                             baseband& extract) const
{
    constexpr index_t enough = 1 << 14; // samples, for an error far under any spread
    constexpr float clear = 0.004F;     // the mean variance of the embedding
    constexpr float all_at_once = 3.5F; // times their mean square, which one alone may reach
    const modulation_moments moments(extract(window, center - d_known.band.center, enough));
    comparison found;
    float least = INFINITY;
    bool is_told = true;
    bool is_faint = true;
    float most_on = 0;
    for (const double noise : noises) {
        const auto own = moments.without(noise);
        is_told = is_told && own;
        if (!own) {
            continue;
        }
        most_on = std::max(most_on, own->mean[on_share]);
        const embedding weights = (d_known.spread.square() + own->variance).inverse();
        for (const embedding& example : d_known.examples) {
            const embedding deviations = departure(own->mean, example).square() * weights;
            if (const float distance =
                    std::max(deviations.maxCoeff(), all_at_once * deviations.mean());
                distance < least) {
                least = distance;
                is_faint = own->variance.mean() >= clear;
                found.is_clear =
                    !is_faint && !is_gaussian(own->mean) && !is_bare_carrier(own->mean);
            }
        }
    }
    // Bursts across the band have humps by chance. The start of a steady transmission is a
    // burst too, but a faint one is far likelier none.
    constexpr double uneven = 1.5;       // more than a site's impulses leave
    constexpr double most_of_view = 0.8; // of a band whose own bursts make a window uneven
    constexpr float brief = 0.4F; // of the least share of the time that any example is on
    found.is_burst =
        (window.unevenness > uneven && d_known.band.width < most_of_view * d_layout.width()) ||
        (is_faint && most_on > 0 && most_on < brief * d_least_on);
    found.distance = std::sqrt(least) / d_known.margin;
    found.distance = is_told || found.distance <= 1 ? found.distance : NAN;
    return found;
}

double modulation_detector::statistic(const observation& seen, scratch& space) const
{
    constexpr double beyond_doubt = 40; // so that the spectrum leads wherever it sees as much
    auto& found = static_cast<findings&>(space);
    found.compared.reset();
    found.own_find.reset();
    found.unclear.clear();
    waveform_band sought = d_known.band;
    sought.center = d_roams ? d_layout.low_edge() + d_layout.width() / 2 : sought.center;
    for (const lone_signal& one : lone_signals(seen.window, d_layout, sought, d_range)) {
        const comparison there =
            compare(seen.window, one.center, noise_between(one.least_noise, one.most_noise),
                    found.extract);
        if (there.agrees()) {
            found.compared = there;
            found.own_find = one;
            return std::clamp(one.neg_log_p, 0.0, beyond_doubt);
        }
        if (!(there.distance > 1)) {
            found.unclear.emplace_back(one.center, there);
        }
    }
    return 0;
}

std::optional<double> modulation_detector::follow(const observation& seen, scratch& space,
                                                  const clue& given) const
{
    const waveform_band& band = d_known.band;
    auto& found = static_cast<findings&>(space);
    const double low = d_layout.low_edge() + band.width / 2;
    const double center = std::clamp(
        band.center + (std::isnan(given.lead.carrier_offset) ? 0 : given.lead.carrier_offset),
        low, std::max(low, low + d_layout.width() - band.width));
    const auto is_there = [&](double hertz) {
        return std::abs(hertz - center) < band.width / 4;
    };
    if (found.own_find) {
        if (given.lead.fits && (!d_roams || is_there(found.own_find->centroid))) {
            found.own_find.reset();
        }
        return {};
    }
    // A band that has a gap on each side lets in less of any neighbour.
    const auto seen_before = std::ranges::find_if(
        found.unclear, [&](const auto& one) { return is_there(one.first); });
    found.compared =
        seen_before != found.unclear.end()
            ? seen_before->second
            : compare(seen.window, center,
                      likely_noise(seen.window, d_layout, center, band.width), found.extract);
    return {};
}

identity modulation_detector::identify(const observation& /*seen*/, const scratch& space) const
{
    const auto& found = static_cast<const findings&>(space);
    identity seen;
    seen.margins = found.compared && found.compared->agrees() ? found.compared->distance : NAN;
    if (const auto& own = found.own_find) {
        seen.snr_db = decibels(own->snr);
        // A keyed signal's power need not be in the middle of its band, but FM's is.
        seen.carrier_offset = d_roams ? own->centroid - d_known.band.center : NAN;
    }
    return seen;
}

testimony modulation_detector::testify(const scratch& space, double /*snr*/) const
{
    const comparison found =
        static_cast<const findings&>(space).compared.value_or(comparison());
    if (found.agrees()) {
        return testimony::agrees;
    }
    return found.distance > 1 || found.is_burst ? testimony::lacking : testimony::unsure;
}

std::string modulation_detector::remark(const scratch& space) const
{
    const auto& found = static_cast<const findings&>(space).compared;
    if (!found) {
        return "not used";
    }
    return std::isnan(found->distance) ? "too weak to tell"
                                       : fmt::format("{:.2g} margins away", found->distance);
}

} // namespace gr::kernelsense
