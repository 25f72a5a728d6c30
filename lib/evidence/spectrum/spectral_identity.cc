// Whether what the spectral detector found is its transmitter, by its edges and its pilot.
#include "evidence/spectrum/spectral_detector.h"
#include "evidence/spectrum/spectral_fit.h"

namespace gr::kernelsense {

identity spectral_detector::identify(const observation& seen, const scratch& space) const
{
    const auto& terms = static_cast<const window_terms&>(space);
    const index_t best = terms.ratio.best_offset();
    const index_t place = d_plan.offset_cell[best];
    const std::optional<double> known_floor =
        d_level_over_power && seen.noise.power
            ? std::optional(*d_level_over_power * *seen.noise.power)
            : std::nullopt;
    const spectral_fit fit(d_plan, terms.cells, d_plan.cell_shifts[place], known_floor,
                           d_site_noise);
    identity found;
    found.carrier_offset = d_plan.search_center + d_plan.offsets[best] * d_layout.bin_width / 2;
    found.log_likelihood = fit.log_likelihood;
    found.fits = !fit.has_holes;
    double snr = fit.snr;
    spill allowed = spill::one_side;
    if (!d_plan.pilots.empty()) {
        const double pilot_power = terms.pilot_powers(0, best) * terms.level / fit.floor;
        const double pilot_snr = (pilot_power - 1) / d_plan.pilots[0].gain;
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
        found.pilot_only = terms.shape[place] < 2;
        snr = fit.snr > 2 * fit.snr_error
                  ? fit.snr
                  : std::max(pilot_snr, terms.shape[place] > 3 ? fit.snr : 0);
    }
    found.snr_db = snr > 0 ? decibels(snr) : NAN;
    found.fits = found.fits && fit.edges <= allowed;
    return found;
}

} // namespace gr::kernelsense
