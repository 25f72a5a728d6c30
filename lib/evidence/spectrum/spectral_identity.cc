// Whether what the spectral detector found is its transmitter, by its edges and its pilot.
#include "dsp/smoothing.h"
#include "evidence/spectrum/rivals.h"
#include "evidence/spectrum/signal_on_colour.h"
#include "evidence/spectrum/spectral_detector.h"
#include "evidence/spectrum/spectral_fit.h"

namespace gr::kernelsense {
namespace {

floats without_pilots(const spectral_plan& plan, floats cells, index_t offset)
{
    for (std::size_t pilot = 0; pilot < plan.pilots.size(); ++pilot) {
        // It may straddle two cells.
        const index_t cell = plan.pilot_cell(pilot, offset);
        const auto at = [&](index_t k) -> float& { return cells[wrap(cell + k, plan.cells)]; };
        for (const index_t k : { -1, 1 }) {
            at(k) = std::min(at(k), std::max(at(-2), at(2)));
        }
        at(0) = std::min(at(0), (at(-1) + at(1)) / 2);
    }
    return cells;
}

} // namespace

index_t spectral_detector::centre_near(index_t place, const observation& seen,
                                       const floats& cells) const
{
    // Capped, a strong signal is wider than its template, which then matches its edges best.
    constexpr double tall = 1; // of the log colour, under a signal that it took in
    const floats& logs = seen.log_colour;
    const auto places = static_cast<index_t>(d_plan.cell_shifts.size());
    const auto reach = static_cast<index_t>(std::ceil(2 * d_plan.width));
    const index_t middle = (d_plan.middle + d_plan.cell_shifts[place]) % d_plan.cells;
    const bool was_taken_in =
        logs[middle * logs.size() / d_plan.cells] > quantile(logs, 0.5) + tall;
    const floats powers =
        was_taken_in ? (cells * regrouped((logs - logs.maxCoeff()).exp(), d_plan.cells)).eval()
                     : cells;
    const floats shape = rotated(d_plan.shape, wrap(reach - d_plan.middle, d_plan.cells))
                             .head(std::min(2 * reach + 1, d_plan.cells));
    index_t best = place;
    double most = 0;
    for (index_t i = std::max<index_t>(0, place - reach);
         i < std::min(places, place + reach + 1); ++i) {
        const index_t first = wrap(d_plan.middle + d_plan.cell_shifts[i] - reach, d_plan.cells);
        const index_t count = std::min(shape.size(), d_plan.cells - first);
        const double match =
            (shape.head(count) * powers.segment(first, count)).sum() +
            (shape.tail(shape.size() - count) * powers.head(shape.size() - count)).sum();
        if (match > most) {
            most = match;
            best = i;
        }
    }
    return best;
}

identity spectral_detector::identify(const observation& seen, const scratch& space) const
{
    const auto& terms = static_cast<const window_terms&>(space);
    index_t best = terms.ratio.best_offset();
    if (d_plan.pilots.empty() && d_plan.is_narrow() && seen.noise.drifts) {
        best = centre_near(best, seen, terms.cells); // with no pilot, each offset is a shift
    }
    const index_t place = d_plan.offset_cell[best];
    const index_t shift = d_plan.cell_shifts[place];
    constexpr double deviations = 3;
    const signal_on_colour parted =
        seen.noise.drifts ? signal_on_colour(d_plan, d_colour_basis, seen,
                                             without_pilots(d_plan, terms.cells, best), shift)
                          : signal_on_colour(d_plan.cells);
    const double colour_error = d_plan.colour_order > 0 && deflection() > 0
                                    ? deviations * d_plan.design_snr / deflection()
                                    : 0;
    const spectral_fit fit(d_plan, terms.cells * parted.gains, shift, parted.known_floor,
                           d_site_noise, colour_error);
    const floats shape = d_plan.shape_at(shift).abs() + least_float;
    double noise = (parted.noise * shape).sum() / shape.sum(); // where the signal is
    bool is_dwarfed = parted.is_dwarfed;
    identity found;
    found.carrier_offset = d_plan.search_center + d_plan.offsets[best] * d_layout.bin_width / 2;
    found.log_likelihood = fit.log_likelihood;
    found.fits = !fit.has_holes;
    double snr = fit.snr;
    spill allowed = spill::one_side;
    if (!d_plan.pilots.empty()) {
        const index_t cell = d_plan.pilot_cell(0, best);
        const double pilot_power =
            terms.pilot_powers(0, best) * terms.level * parted.gains[cell] *
            (d_plan.colour_order > 0 ? terms.colour[cell] : 1) / fit.floor;
        noise = d_plan.shape.sum() > 0 ? noise : parted.noise[cell];
        const double pilot_snr =
            (pilot_power - 1) / d_plan.pilots[0].gain * parted.noise[cell] / noise;
        found.fits = found.fits && !fit.outshone_by(pilot_snr);
        // A pilot of the right strength says more than any likeness of outline. Without one,
        // the outline must be clean.
        found.pilot_matches = pilot_snr > fit.snr / 5 && pilot_snr < 5 * fit.snr;
        const bool stands_out =
            pilot_power > 15 * (1 + fit.snr * d_plan.shape_whitening * d_plan.shape.maxCoeff());
        if (found.pilot_matches && stands_out) {
            allowed = spill::plain;
        } else if (pilot_snr < fit.snr / 10 && !stands_out) {
            allowed = spill::none;
        }
        is_dwarfed = is_dwarfed && !stands_out;
        constexpr double over_any_bin = 9; // of noise, in a search of the usual range
        found.has_carrier =
            terms.pilot_powers(0, best) >
            1 + over_any_bin / std::sqrt(d_layout.segments) *
                    (1 + fit.snr * d_plan.shape_whitening * d_plan.shape.maxCoeff());
        constexpr float shape_shows = 2.5F; // deviations, some from the pilot's own cell
        const bool outline_agrees = std::abs(std::log(parted.outline_snr / pilot_snr)) < 1;
        found.pilot_only = terms.shape[place] < shape_shows && !outline_agrees &&
                           !(fit.snr > 2 * fit.snr_error);
        snr = fit.snr > 2 * fit.snr_error
                  ? fit.snr
                  : std::max(pilot_snr, terms.shape[place] > 3 ? fit.snr : 0);
    }
    found.snr_db = snr > 0 ? decibels(snr * noise) : NAN;
    found.least_snr = snr > 0 ? snr * noise : 0;
    // An echo gives a wide signal a ripple of its own, so only a lone pilot can have rivals.
    found.fits = found.fits && fit.edges <= allowed && !is_dwarfed &&
                 !((found.pilot_only || d_plan.is_narrow()) && has_rivals(d_plan, seen, best));
    return found;
}

} // namespace gr::kernelsense
