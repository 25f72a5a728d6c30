#include "scan/burst.h"

namespace gr::kernelsense {

bool burst::is_keyed() const
{
    constexpr double most_product =
        12; // of a pulse's length and width: a bare one's is under 3
    return 2 * flat > on && on / pulses * band.tone_width() < most_product;
}

bool burst::is_tone() const
{
    constexpr double most_product = 32; // of a pulse's length and width
    return longest_pulse * band.tone_width() < most_product;
}

double burst::blind_time() const
{
    constexpr double evidence_of_gap = 40; // nats
    constexpr double least_width = 2;      // bins: no gap is sought in less
    const double width = std::max(least_width, band.equivalent_width);
    const double level = power() / width;
    return std::min<double>(scan_plane::kept_rows,
                            evidence_of_gap /
                                (width * (std::log1p(level) - level / (1 + level))));
}

double burst::patience(patience_limits limits) const
{
    // Codes in common use leave gaps of up to eight pulses within a frame, and more than ten
    // between frames.
    constexpr double pulses_in_gap = 9;
    constexpr double gaps_in_gap = 3;
    const double by_rhythm =
        is_keyed() ? std::max(pulses_in_gap * longest_pulse, gaps_in_gap * longest_gap) : 0;
    return std::max({ limits.least, blind_time(), std::min(by_rhythm, limits.most) });
}

void burst::add(const burst& later)
{
    const double gap = later.start - end;
    const bool is_one_pulse = gap <= 0;
    longest_pulse =
        std::max({ longest_pulse, later.longest_pulse,
                   is_one_pulse && later.pulses == 1 ? last_pulse + later.end - end : 0 });
    last_pulse = is_one_pulse && later.pulses == 1 ? last_pulse + std::max(0.0, later.end - end)
                                                   : later.last_pulse;
    longest_gap = std::max({ longest_gap, later.longest_gap, gap });
    pulses += later.pulses - (is_one_pulse ? 1 : 0);
    band.equivalent_width =
        (band.equivalent_width * on + later.band.equivalent_width * later.on) / (on + later.on);
    // Time that they share counts once, since their powers then add up.
    const double span = std::max(end, later.end) - std::min(start, later.start);
    const double unshared = std::min(1.0, span / (on + later.on));
    on = (on + later.on) * unshared;
    flat = (flat + later.flat) * unshared;
    energy += later.energy;
    evidence += later.evidence;
    start = std::min(start, later.start);
    end = std::max(end, later.end);
    looks = later.looks.cells > looks.cells ? later.looks : looks;
}

burst one_pulse(double start, double end, double energy, bool is_flat)
{
    burst made;
    made.start = start;
    made.end = end;
    made.energy = energy;
    made.on = made.longest_pulse = made.last_pulse = end - start;
    made.flat = is_flat ? made.on : 0;
    return made;
}

} // namespace gr::kernelsense
