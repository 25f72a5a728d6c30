#include "scan/claims.h"

namespace gr::kernelsense {
namespace {

// How far a cell may pass the signal's mean before it is another's. Within its band a signal
// may wander, or change its load.
constexpr float core_margin = 10;
constexpr float skirt_margin = 3;

span claimed_bins(const patch& signal)
{
    return { std::max<index_t>(0, signal.reach.first - 1),
             std::min(signal.spectrum.size(), signal.reach.end + 1) };
}

floats ceiling_of(const patch& signal)
{
    const span bins = claimed_bins(signal);
    const floats& own = signal.spectrum;
    const span core = signal.core.bins;
    return floats::NullaryExpr(bins.size(), [&](index_t i) {
        const index_t bin = bins.first + i;
        const index_t first = std::max<index_t>(0, bin - 1);
        const float near = own.segment(first, std::min(own.size(), bin + 2) - first).maxCoeff();
        const bool is_core = bin >= core.first && bin < core.end;
        return is_core ? core_margin * std::max(near, static_cast<float>(signal.level))
                       : skirt_margin * near;
    });
}

//! The most that switching the signal on or off puts in each bin of one row, over the floor.
//! That is 0.07 of its power over the square of the distance in bins, and a Gaussian signal may
//! be switched at several times its mean.
floats click_of(const patch& signal, const scan_floor& floor)
{
    constexpr float height = 0.5F;
    constexpr index_t pieces = 8;
    const index_t bins = signal.spectrum.size();
    const span core = signal.core.bins;
    const index_t each = (core.size() + pieces - 1) / pieces;
    const floats places = floats::LinSpaced(bins, 0.5F, bins - 0.5F);
    floats click = floats::Zero(bins);
    for (index_t first = core.first; first < core.end; first += each) {
        const index_t size = std::min(each, core.end - first);
        const float power =
            (signal.spectrum.segment(first, size) * floor.power().segment(first, size)).sum();
        const floats distances = (places - (first + size / 2.0F)).abs();
        // The band is a circle, so it comes both ways round.
        const auto blur = static_cast<float>(size * size) / 4;
        click += height * power *
                 ((distances.square() + blur).inverse() +
                  ((bins - distances).square() + blur).inverse());
    }
    return click * floor.inverse();
}

void claim_clicks(scan_plane& plane, const scan_floor& floor, const patch& signal)
{
    constexpr float keyed = 0.4F; // a row has an edge if one beside it is so much weaker
    const floats& envelope = signal.envelope;
    const float peak = signal.spectrum.maxCoeff();
    if (signal.spectrum.sum() < core_margin) {
        return;
    }
    floats click;
    for (index_t i = 0; i < envelope.size(); ++i) {
        const index_t first = std::max<index_t>(0, i - 1);
        const auto near = envelope.segment(first, std::min(envelope.size(), i + 2) - first);
        const index_t row = signal.margined.first + i;
        const bool is_at_end = (row < signal.core.rows.first + 2 && !signal.continues) ||
                               (row >= signal.core.rows.end - 2 && !signal.is_open);
        if (is_at_end || near.minCoeff() < keyed * near.maxCoeff()) {
            click = click.size() > 0 ? click : click_of(signal, floor);
            // A row that only grazes the signal has a flat spectrum, at the core's level.
            const float grazed =
                core_margin * peak * envelope[i] * floor.power()[signal.core.bins.first];
            plane.claim(row) += (click * near.maxCoeff()).min(grazed * floor.inverse());
        }
    }
}

} // namespace

void add_ceiling(const patch& signal, floats& expected)
{
    const span bins = claimed_bins(signal);
    expected.segment(bins.first, bins.size()) += ceiling_of(signal);
}

void claim(scan_plane& plane, const seed& fleck)
{
    const span bins = fleck.area.bins;
    for (index_t row = fleck.area.rows.first; row < fleck.area.rows.end; ++row) {
        plane.claim(row).segment(bins.first, bins.size()) *=
            static_cast<float>(1 + fleck.level);
    }
}

void claim(scan_plane& plane, const scan_floor& floor, const patch& signal)
{
    const span bins = claimed_bins(signal);
    const floats ceiling = ceiling_of(signal);
    for (index_t row = signal.margined.first; row < signal.margined.end; ++row) {
        const float level = signal.envelope[row - signal.margined.first];
        const bool is_on = row >= signal.core.rows.first && row < signal.core.rows.end;
        plane.claim(row).segment(bins.first, bins.size()) +=
            ceiling * (is_on ? std::max(1.0F, level) : level);
    }
    claim_clicks(plane, floor, signal);
}

} // namespace gr::kernelsense
