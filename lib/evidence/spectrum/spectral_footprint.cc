#include "evidence/spectrum/spectral_footprint.h"

#include "dsp/fourier.h"
#include "dsp/smoothing.h"

namespace gr::kernelsense {
namespace {

//! The same part of the band, in another number of equal groups.
span rescaled(span run, index_t from, index_t to)
{
    return { run.first * to / from, (run.end * to + from - 1) / from };
}

void mark(footprint::mask& mask, span run)
{
    for (index_t i = run.first; i < std::min(run.end, run.first + mask.size()); ++i) {
        mask[wrap(i, mask.size())] = true;
    }
}

void mark(footprint::mask& mask, const footprint::mask& cells)
{
    for (const span run : runs_where(cells.size(), [&](index_t i) { return cells[i]; })) {
        mark(mask, rescaled(run, cells.size(), mask.size()));
    }
}

//! The shift, in cells, that halves a shape's likeness to itself.
index_t finest_detail(const floats& shape)
{
    const floats centred = shape - shape.mean();
    const floats likeness = circular_correlator(centred)(centred);
    return std::ranges::find_if(likeness,
                                [&](float value) { return value < likeness[0] / 2; }) -
           likeness.begin();
}

} // namespace

spectral_footprint::spectral_footprint(const spectral_plan& plan)
    : d_plan(plan), d_pilots(footprint::mask::Constant(plan.cells, false)), d_power(d_pilots)
{
    constexpr float faintest = 0.02F; // of the shape's typical height
    for (std::size_t pilot = 0; pilot < plan.pilots.size(); ++pilot) {
        for (std::size_t offset = 0; offset < plan.offsets.size(); ++offset) {
            d_pilots[plan.pilot_cell(pilot, offset)] = true;
        }
    }
    d_power = plan.fills_band ? footprint::mask::Constant(plan.cells, true).eval() : d_pilots;
    if (plan.width == 0) {
        return;
    }
    const double typical = plan.shape.sum() / plan.width;
    for (const span run : runs_where(
             plan.cells, [&](index_t i) { return plan.shape[i] > faintest * typical; })) {
        for (const index_t shift : plan.cell_shifts) {
            mark(d_power, span{ run.first + shift, run.end + shift });
        }
    }
}

void spectral_footprint::add_to(footprint& transmitters) const
{
    constexpr index_t line_lobe = 3;   // slots each side of a line
    constexpr double finest_shape = 6; // slots: finer detail would pass for lines
    const index_t slots = transmitters.power.size();
    const double slots_in_cell = static_cast<double>(slots) / d_plan.cells;
    mark(transmitters.power, d_power);
    for (const spectral_plan::pilot& pilot : d_plan.pilots) {
        constexpr double half_found = 0.45; // of the design SNR
        transmitters.weakest_pilot =
            std::min(transmitters.weakest_pilot, half_found * d_plan.design_snr * pilot.gain *
                                                     slots_in_cell / d_plan.cell_bins);
        for (const spectral_plan::offset_range& range : d_plan.ranges) {
            const double slots_in_step = slots_in_cell / (2.0 * d_plan.cell_bins);
            const index_t first = std::lround((pilot.position + range.first) * slots_in_step);
            mark(transmitters.lines,
                 span{ first - line_lobe,
                       first + std::lround(range.count * slots_in_step) + line_lobe + 1 });
        }
    }
    if (!(d_plan.shape.abs().sum() > 0)) {
        return;
    }
    if (d_plan.has_comb || finest_detail(d_plan.shape) * slots_in_cell < finest_shape) {
        mark(transmitters.lines, d_power);
        transmitters.weakest_pilot = 0;
    }
    if (d_plan.is_narrow()) {
        footprint::outline own{ regrouped(d_plan.detail, slots),
                                (d_plan.middle + 0.5) * slots_in_cell,
                                d_plan.width * slots_in_cell,
                                {} };
        for (const index_t shift : d_plan.cell_shifts) {
            own.shifts.push_back(std::lround(shift * slots_in_cell));
        }
        transmitters.narrow.push_back(std::move(own));
        transmitters.sideband_reach = std::max<index_t>(
            transmitters.sideband_reach, std::lround(d_plan.width * slots_in_cell));
    }
}

void spectral_footprint::remove_strangers(const observation& seen, floats& cells) const
{
    constexpr double most_in_bumps = 0.4; // of its width: more may be lobes from an echo
    const index_t parts = seen.log_colour.size();
    const auto cells_of = [&](const occupied_run& run) {
        return rescaled(run, parts, cells.size());
    };
    const auto is_elsewhere = [&](span run) {
        return !d_power.segment(run.first, run.size()).any();
    };
    const auto is_bump = [&](const occupied_run& run) { // and not its own pilot
        const span own = cells_of(run);
        return run.is_bump && !d_pilots.segment(own.first, own.size()).any();
    };
    index_t in_bumps = 0;
    for (const occupied_run& run : seen.occupied) {
        in_bumps += is_bump(run) && !is_elsewhere(cells_of(run)) ? cells_of(run).size() : 0;
    }
    const bool bumps_are_strangers = d_plan.flat_top && in_bumps < most_in_bumps * d_plan.width;
    for (const occupied_run& run : seen.occupied) {
        if (const span own = cells_of(run);
            is_elsewhere(own) || (is_bump(run) && bumps_are_strangers)) {
            cells.segment(own.first, own.size()) = 1;
        }
    }
}

} // namespace gr::kernelsense
