#include "scan/burst_meter.h"

#include "scan/pulses.h"

namespace gr::kernelsense {
namespace {

constexpr index_t end_rows = 3; // in which an edge may lie

span bins_of(const occupancy& band)
{
    return { static_cast<index_t>(band.low), static_cast<index_t>(std::ceil(band.high)) };
}

//! Whether no row between its ends is so low that it could hold a gap.
bool is_even(const patch& signal)
{
    constexpr double deviations = 4.5;
    const span rows = signal.core.rows;
    if (rows.size() < 4 * end_rows) {
        return false;
    }
    const auto inner = signal.envelope.segment(
        rows.first - signal.margined.first + end_rows - 1, rows.size() - 2 * end_rows + 2);
    const double error =
        (1 + 1 / signal.level) * excess{ 0, 1.0 * signal.core.bins.size() }.error();
    return inner.minCoeff() > inner.mean() * (1 - deviations * error);
}

} // namespace

std::vector<burst> burst_meter::pulses_of(const patch& signal, stretch part, occupancy& band,
                                          bool may_refine)
{
    const span bins = bins_of(band);
    const channel own = d_channels(part.frames, bins, 1 + bins.size() / 8, signal.level);
    const std::vector<pulse> pulses = pulses_in(own, part.was_on, part.stays_on);
    if (may_refine && band.equivalent_width < resolved_bins) {
        const occupancy fine =
            occupancy_of(own, { pulses.front().first, pulses.back().end }, d_channels);
        const double width = std::min(band.equivalent_width, fine.equivalent_width);
        band = band.width() < resolved_bins ? fine : band;
        band.equivalent_width = width;
    }
    const auto time_of = [&](index_t sample) {
        return part.frames.first / 2.0 + 1.0 * sample / own.size;
    };
    std::vector<burst> timed;
    for (const pulse& p : pulses) {
        timed.push_back(one_pulse(time_of(p.first), time_of(p.end),
                                  p.energy * own.noise_bins / own.size, p.is_flat));
        timed.back().evidence = p.evidence;
    }
    return timed;
}

std::vector<burst> burst_meter::pulses_at_ends(const patch& signal, stretch whole,
                                               occupancy band)
{
    const span rows = signal.core.rows;
    const index_t first = whole.was_on ? whole.frames.first : 2 * (rows.first + end_rows);
    const index_t last = whole.stays_on ? whole.frames.end - 1 : 2 * (rows.end - end_rows);
    std::vector<burst> pulses;
    if (!whole.was_on) {
        pulses =
            pulses_of(signal, { { whole.frames.first, first + 1 }, false, true }, band, false);
    }
    const double power = signal.spectrum.segment(signal.band.first, signal.band.size()).sum();
    pulses.push_back(one_pulse(first / 2.0, last / 2.0,
                               std::max(power, signal.level) * (last - first) / 2, true));
    pulses.back().evidence = INFINITY;
    if (!whole.stays_on) {
        const std::vector<burst> tail =
            pulses_of(signal, { { last, whole.frames.end }, true, false }, band, false);
        pulses.insert(pulses.end(), tail.begin(), tail.end());
    }
    return pulses;
}

//! The ladder vouches only for the strongest. The others must be beyond chance themselves, and
//! beyond what stronger signals put there.
void burst_meter::drop_doubtful(std::vector<burst>& bursts, double continued_at) const
{
    constexpr double beyond_chance = 25; // nats
    constexpr double echo = 0.01; // of the strongest: uneven gains in a frame make fainter ones
    double strongest = 0;
    double surest = bursts[0].evidence;
    for (const burst& b : bursts) {
        strongest = std::max(strongest, b.power());
        surest = std::max(surest, b.evidence);
    }
    const auto claimed_energy = [&](const burst& b) {
        const span bins = bins_of(b.band);
        const index_t row = std::clamp(static_cast<index_t>((b.start + b.end) / 2 + 0.25),
                                       d_plane.rows().first, d_plane.rows().end - 1);
        return d_plane.is_claimed(row)
                   ? (d_plane.expected(row).segment(bins.first, bins.size()) - 1).sum()
                   : 0;
    };
    const auto is_doubtful = [&](const burst& b) {
        return b.evidence < surest && b.start != continued_at &&
               (b.evidence < beyond_chance || b.power() < echo * strongest ||
                b.energy < claimed_energy(b));
    };
    std::erase_if(bursts, is_doubtful);
}

fingerprint burst_meter::fingerprint_of(const burst& b, span frames)
{
    constexpr index_t most_samples = 4096;
    constexpr double oversampling = 2; // of its body, at least
    constexpr index_t least_size = 8;
    const occupancy& band = b.band;
    fingerprint looks{ (band.body_low + band.body_high) / 2, band.body_width(),
                       b.on * band.equivalent_width };
    const index_t size =
        std::clamp(power_of_two_from(oversampling * looks.width), least_size, d_plane.bins());
    const index_t first =
        std::clamp<index_t>(std::lround(looks.centre) - size / 2, 0, d_plane.bins() - size);
    frames = { std::max(frames.first, static_cast<index_t>(2 * b.start)),
               std::min(frames.end, static_cast<index_t>(2 * b.end) + 2) };
    frames.end = std::min(frames.end, frames.first + 2 * most_samples / size + 2);
    if ((b.end - b.start) * size < least_embedded || frames.size() < 2) {
        return looks;
    }
    const channel own =
        d_channels(frames, { first, first + size }, 0, b.power() / band.width());
    const auto sample_at = [&](double time) {
        return std::clamp<index_t>(std::lround((time - frames.first / 2.0) * size), 0,
                                   own.samples.size());
    };
    const auto samples =
        own.samples.segment(sample_at(b.start), sample_at(b.end) - sample_at(b.start));
    if (samples.size() >= least_embedded) {
        const double cells = looks.width * samples.size() / size;
        looks.modulation = modulation_of(samples, cells);
        looks.octave = std::lround(std::log2(size));
        looks.cells = std::min(looks.cells, cells);
    }
    return looks;
}

std::vector<burst> burst_meter::operator()(const patch& signal, const occupancy* known)
{
    const span bins = signal.band;
    const span rows = signal.core.rows;
    occupancy band = occupancy_of(signal.spectrum.segment(bins.first, bins.size()) *
                                      d_floor.power().segment(bins.first, bins.size()),
                                  bins.first, 1);
    const stretch whole{ { std::max(2 * d_plane.rows().first,
                                    2 * rows.first - (signal.continues ? 1 : 2)),
                           std::min(2 * d_plane.rows().end, 2 * rows.end + 2) },
                         signal.continues,
                         signal.is_open && rows.end == d_plane.rows().end };
    const bool is_resolved = band.equivalent_width >= resolved_bins;
    // A band that has moved by a bin is measured afresh.
    const bool stands = known != nullptr && known->body_low < band.body_high &&
                        known->body_high > band.body_low;
    std::vector<burst> pulses = (is_resolved || stands) && is_even(signal)
                                    ? pulses_at_ends(signal, whole, band)
                                    : pulses_of(signal, whole, band, !stands);

    std::vector<burst> bursts;
    for (burst& next : pulses) {
        next.band = stands && !is_resolved ? *known : band;
        if (bursts.empty() ||
            next.start - bursts.back().end >
                std::max(bursts.back().patience(d_limits), next.patience(d_limits))) {
            bursts.push_back(next);
        } else {
            bursts.back().add(next);
        }
    }
    const double continued_at = signal.continues ? whole.frames.first / 2.0 : NAN;
    drop_doubtful(bursts, continued_at);
    for (burst& b : bursts) {
        if (known == nullptr || b.start != continued_at) {
            b.looks = fingerprint_of(b, whole.frames);
        }
    }
    return bursts;
}

} // namespace gr::kernelsense
