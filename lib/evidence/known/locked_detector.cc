#include "evidence/known/locked_detector.h"

#include "evidence/matched_power.h"

#include <volk/volk.h>

namespace gr::kernelsense {
namespace {

constexpr double longest_lock = 60e-3; // s: a receiver's phase wanders in more
constexpr index_t fewest_repeats = 24;
constexpr double locked_drift_step =
    0.8; // over the waveform's width, from first repeat to last

//! The frequency of a line that is within a bin of `near`, from the first `segments`. Both Hz.
double exact_frequency(const measurement& window, const spectrum_layout& l, double near,
                       index_t segments)
{
    constexpr index_t reach = 6;  // bins that hold all but 3% of a line
    constexpr index_t steps = 16; // in the width of its peak
    const index_t middle = std::lround(near / l.bin_width);
    const auto power_at = [&](double place) {
        std::complex<double> sum = 0;
        for (index_t bin = middle - reach; bin <= middle + reach; ++bin) {
            const double angle = pi * (place - bin) + least_float;
            for (index_t k = 0; k < segments && (l.iq || (bin >= 0 && bin < l.whole_bins()));
                 ++k) {
                sum += std::complex<double>(window.spectra.row(k)[wrap(bin, l.length)]) *
                       std::polar(1.0, -angle * (2 * k + 1)) * (std::sin(angle) / angle);
            }
        }
        return std::norm(sum);
    };
    const doubles places =
        near / l.bin_width + doubles::LinSpaced(steps * segments + 1, -0.5, 0.5);
    index_t best = 0;
    places.unaryExpr(power_at).maxCoeff(&best);
    return places[best] * l.bin_width;
}

} // namespace

locked_detector::locked_detector(known_waveforms known, const spectrum_layout& layout)
    : d_known(std::move(known)), d_layout(layout), d_period(d_known.waveforms[0].period),
      d_most_repeats(std::min(baseband::size_of(layout, d_known.band),
                              std::lround(longest_lock * d_known.band.rate)) /
                     d_period)
{
    const complexes& samples = d_known.waveforms[0].samples;
    fourier forward(d_period, true);
    forward.iq_samples().head(samples.size()) = samples;
    forward.execute();
    d_pattern = forward.bins().conjugate();
}

bool locked_detector::is_usable() const
{
    // An edge of the band may hold all of the view, and little of the waveform.
    constexpr double least_in_view = 0.5;
    return d_most_repeats >= fewest_repeats &&
           d_known.band.width_in(d_layout) > least_in_view * d_known.band.width;
}

locked_detector::findings::findings(const locked_detector& owner)
    : extract(owner.d_layout, owner.d_known.band, true), forward(owner.d_period, true),
      backward(owner.d_period, fourier::direction::iq_backward)
{
}

std::unique_ptr<detector::scratch> locked_detector::make_scratch() const
{
    return std::make_unique<findings>(*this);
}

double locked_detector::deflection_of_one(double snr) const
{
    constexpr double straddling = 0.85; // what the steps of the search keep
    const double width = d_known.band.width_in(d_layout);
    return straddling * d_known.waveforms[0].energy * width / d_known.band.rate *
           signal_share(snr, d_layout.width(), width);
}

std::optional<double> locked_detector::follow(const observation& seen, scratch& space,
                                              const clue& given) const
{
    constexpr double ample = 300; // a deflection that survives any echo
    auto& found = static_cast<findings&>(space);
    found.repeats = d_most_repeats;
    found.power = 0;
    if (!given.lead.has_carrier) {
        return 0;
    }
    const waveform_band& band = d_known.band;
    const auto wanted = static_cast<index_t>(std::clamp<double>(
        ample / deflection_of_one(std::max(given.lead.least_snr, least_double)),
        2 * fewest_repeats, 1e9));
    // Repeats in a group are added before the clock can part them.
    const auto group = static_cast<index_t>(std::clamp<double>(
        locked_drift_step * band.rate / (band.width * usual_clock_error * d_period) / 3, 1,
        std::max<index_t>(1, std::min(wanted, d_most_repeats) / (2 * fewest_repeats))));
    const index_t groups = std::min(wanted, d_most_repeats) / group;
    found.repeats = groups * group;

    const index_t samples = found.repeats * d_period;
    const double pilot = band.center + *d_known.pilot;
    const auto segments =
        std::min(d_layout.segments,
                 static_cast<index_t>(std::ceil(samples * d_layout.bin_width / band.rate)));
    const double offset =
        exact_frequency(seen.window, d_layout, pilot + given.lead.carrier_offset, segments) -
        pilot;
    found.turned = found.extract(seen.window, offset, samples).head(samples);
    turn(found.turned, -found.extract.residual() / band.rate);
    found.matches.resize(groups, d_period);
    for (index_t g = 0; g < groups; ++g) {
        auto sum = found.forward.iq_samples();
        sum = found.turned.segment(g * group * d_period, d_period);
        for (index_t k = 1; k < group; ++k) {
            sum += found.turned.segment((g * group + k) * d_period, d_period);
        }
        volk_32fc_x2_multiply_32fc(found.backward.bins().data(), found.forward.execute(),
                                   d_pattern.data(), d_period);
        found.backward.execute();
        found.matches.row(g) = found.backward.iq_samples();
    }
    return add_up(group, found);
}

double locked_detector::add_up(index_t group, findings& found) const
{
    constexpr double each_place = 0.8; // neighbours are alike, so are less than a try each
    const waveform_band& band = d_known.band;
    const index_t groups = found.matches.rows();
    const index_t reach = std::lround(usual_clock_error * found.repeats * d_period *
                                      band.width / band.rate / locked_drift_step);
    const double pooled = found.matches.squaredNorm() / found.matches.size();
    complexes phasors(groups);
    std::vector<index_t> drifts(groups);
    found.power = 0;
    for (index_t clock = -reach; clock <= reach; ++clock) {
        found.sums.setZero(d_period);
        for (index_t g = 0; g < groups; ++g) {
            const double late = usual_clock_error * clock / (reach + 0.5) * group * d_period *
                                (g - (groups - 1) / 2.0);
            // The pilot's frequency has the clock's error in it, and the waveform's has not.
            phasors[g] = std::polar(
                1.0F, static_cast<float>(-2 * pi * *d_known.pilot / band.rate * late));
            const index_t shift = drifts[g] = wrap(std::lround(late), d_period);
            const auto row = found.matches.row(g).array().transpose();
            found.sums.head(d_period - shift) += phasors[g] * row.tail(d_period - shift);
            found.sums.tail(shift) += phasors[g] * row.head(shift);
        }
        index_t place = 0;
        const double squared = found.sums.abs2().maxCoeff(&place) / groups;
        double energy = 0;
        for (index_t g = 0; g < groups; ++g) {
            energy += std::norm(found.matches(g, (place + drifts[g]) % d_period));
        }
        found.power =
            std::max(found.power, squared / variance_at((energy - squared) / (groups - 1),
                                                        groups - 1, pooled));
    }
    return best_of_many(found.power, each_place * d_period * (1 + 2 * reach * each_place));
}

identity locked_detector::identify(const observation& /*seen*/, const scratch& /*space*/) const
{
    identity seen;
    seen.detail = d_known.waveforms[0].name;
    return seen;
}

testimony locked_detector::testify(const scratch& space, double snr) const
{
    const auto& found = static_cast<const findings&>(space);
    return falls_short(found.power, found.repeats * deflection_of_one(snr)) ? testimony::lacking
                                                                            : testimony::unsure;
}

} // namespace gr::kernelsense
