#include "evidence/spectrum/pilot_probe.h"
#include "evidence/spectrum/spectral_fit.h"
#include "evidence/spectrum/spectral_score.h"
#include "stats/laws.h"
#include "dsp/smoothing.h"

#include <volk/volk.h>

namespace gr::kernelsense {
namespace {

class spectral_matcher : public matcher
{
public:
    spectral_matcher(const signal_template& t, const calibration& c)
        : d_plan(t, c), d_spectrum(c.window.spectrum()), d_whitening(c.profile.whitening),
          d_whitened(d_whitening.size()), d_site_noise(c.settings.site_noise),
          d_unsteadiness(measure_unsteadiness(c)),
          d_steadiness(d_unsteadiness.inverse() / d_unsteadiness.inverse().sum()),
          d_to_departure((static_cast<float>(d_plan.cell_count()) / d_unsteadiness).sqrt()),
          d_discriminant(d_plan, d_unsteadiness, d_site_noise ? site_colour_order : 0)
    {
        const double by_chance = power_tail_point(d_plan.cell_count(), 1e-6) - 1;
        const double signal =
            d_plan.design_snr * d_plan.shape_whitening * d_plan.shape.maxCoeff();
        d_cap = ((1 + static_cast<float>(by_chance) * d_unsteadiness.sqrt()) *
                 static_cast<float>(1 + signal))
                    .max(d_site_noise ? 2.0F : 1.5F);
        aim_probes(c);
        if (c.profile.power) {
            std::vector<double> floors;
            double variance = 0;
            c.noise.replay([&] {
                variance += discriminate().square().mean() / c.profile.windows;
                floors.push_back(d_level);
            });
            d_known_floor = quantile(floors, 0.5);
            // The recording's own error shifts every later window alike, which counts as
            // variance.
            if (!c.profile.white) {
                d_shape_scale = static_cast<float>(
                    1 / std::sqrt(std::max(1.0, variance) * (c.profile.windows + 1) /
                                  (c.profile.windows - 1)));
            }
        }
        d_score.emplace(d_plan, deflection());
    }

    tail_law null_law(const calibration& c) override
    {
        return spectral_null_law(d_plan, d_discriminant, deflection(), c.settings);
    }

    double sensitivity(double threshold, bool faded) override
    {
        return spectral_sensitivity(d_plan, d_discriminant, deflection(), threshold, faded);
    }

    double statistic() override
    {
        d_shape = discriminate() * d_shape_scale;
        d_powers.setZero();
        auto probe = d_probes.begin();
        for (index_t pilot = 0; pilot < d_powers.rows(); ++pilot) {
            float* out = &d_powers(pilot, 0);
            for (const auto& sweep : d_plan.sweeps) {
                for (const auto& segment : d_spectrum.excerpt(probe->excerpt).rowwise()) {
                    probe->steps.add_powers(segment.data(), out);
                }
                out += sweep.count;
                ++probe;
            }
            const float colour =
                d_site_noise ? d_colour[d_plan.pilots[pilot].position / (2 * d_plan.cell_bins)]
                             : 1;
            d_powers.row(pilot).array() *=
                d_pilot_whitening.row(pilot).array() / (d_level * colour);
        }
        return (*d_score)(d_shape, d_powers);
    }

    std::optional<double> describe(decision& d) override
    {
        const index_t best = d_score->best_offset();
        const index_t place = d_plan.offset_cell[best];
        const spectral_fit fit(d_plan, d_cells, d_plan.cell_shifts[place], d_known_floor,
                               d_site_noise);
        d.offset = d_plan.home + d_plan.offsets[best] * d_spectrum.layout().bin_width / 2;
        double snr = fit.snr;
        overflow allowed = overflow::one_side;
        bool fits = !fit.has_holes;
        double evidence = fit.log_likelihood;
        if (!d_plan.pilots.empty()) {
            const double pilot_power = d_powers(0, best) * d_level / fit.floor;
            const double pilot_snr = (pilot_power - 1) / d_plan.pilots[0].gain;
            fits = fits && !fit.outshone_by(pilot_snr);
            // A pilot of the right strength says more than any likeness of outline. Without
            // one, the outline must be clean.
            const bool right_strength = pilot_snr > fit.snr / 5 && pilot_snr < 5 * fit.snr;
            const bool stands_out = pilot_power > 15 * (1 + fit.snr * d_plan.shape_whitening *
                                                                d_plan.shape.maxCoeff());
            evidence += right_strength ? 1e12 : 0;
            if (right_strength && stands_out) {
                allowed = overflow::plain;
            } else if (pilot_snr < fit.snr / 10 && !stands_out) {
                allowed = overflow::none;
            }
            d.pilot_only = d_shape[place] < 2;
            snr = fit.snr > 2 * fit.snr_error
                      ? fit.snr
                      : std::max(pilot_snr, d_shape[place] > 3 ? fit.snr : 0);
        }
        d.snr_db = snr > 0 ? 10 * std::log10(snr) : NAN;
        return fits && fit.edges <= allowed ? std::optional(evidence) : std::nullopt;
    }

private:
    static constexpr int site_colour_order = 6;

    struct probe {
        pilot_probe steps;
        std::size_t excerpt;
    };

    double deflection() const { return d_discriminant.design_deflection() * d_shape_scale; }

    void measure_cells()
    {
        volk_32f_x2_multiply_32f(d_whitened.data(), d_spectrum.power().data(),
                                 d_whitening.data(), d_whitened.size());
        // The bin at DC is a copy of its neighbours. A far one keeps the bins there
        // independent.
        const index_t dc = -d_spectrum.layout().first_bin;
        if (dc >= 0 && dc < d_whitened.size()) {
            d_whitened[dc] = d_whitened[(dc + 5 * d_whitened.size() / 11) % d_whitened.size()];
        }
        d_cells = group_means(d_whitened, d_plan.cells);
    }

    floats measure_unsteadiness(const calibration& c)
    {
        if (c.profile.white) {
            return floats::Ones(d_plan.cells);
        }
        doubles variance = doubles::Zero(d_plan.cells);
        c.noise.replay([&] {
            measure_cells();
            variance += (d_cells / d_cells.mean() - 1).square().cast<double>() *
                        (d_plan.cell_count() / c.profile.windows);
        });
        // A variance is hard to measure, so a cell keeps its own only if that is beyond chance.
        const double error = std::sqrt((2 + 6.0 / d_plan.cell_count()) / c.profile.windows);
        const doubles usual =
            running_median(variance, std::max<index_t>(8, d_plan.cells / 32)).max(1);
        const doubles unusual =
            (variance > usual * (1 + 4 * error * (1 + error))).select(variance, 0);
        return usual.max(unusual).cast<float>();
    }

    void aim_probes(const calibration& c)
    {
        const spectrum_layout& layout = d_spectrum.layout();
        d_powers.resize(d_plan.pilots.size(), d_plan.offsets.size());
        d_pilot_whitening.resizeLike(d_powers);
        const floats bursts =
            (d_unsteadiness / static_cast<float>(quantile(d_unsteadiness, 0.5))).max(1).sqrt();
        for (index_t pilot = 0; pilot < d_powers.rows(); ++pilot) {
            const index_t position = d_plan.pilots[pilot].position;
            for (const auto& sweep : d_plan.sweeps) {
                const pilot_probe steps(position + sweep.first, sweep.count);
                d_probes.push_back(
                    { steps, c.window.spectrum().keep(layout.first_bin + steps.first_bin(),
                                                      steps.bins()) });
            }
            for (index_t i = 0; i < d_powers.cols(); ++i) {
                const index_t step = position + d_plan.offsets[i];
                const bool in_view = step >= 0 && step < 2 * layout.bins - 1;
                d_pilot_whitening(pilot, i) =
                    in_view ? 2 / ((c.profile.line_floor[step / 2] +
                                    c.profile.line_floor[(step + 1) / 2]) *
                                   bursts[step / 2 / d_plan.cell_bins])
                            : 0;
            }
        }
    }

    //! Finds the level with each cell capped, so that no tone or neighbour can sway a match.
    const floats& discriminate()
    {
        measure_cells();
        d_level = std::max((d_cells * d_steadiness).sum(), 1e-37F);
        for (int step = 0; step < 40; ++step) {
            const float level =
                std::max((d_cells.min(d_cap * d_level) * d_steadiness).sum(), 1e-37F);
            if (level > 0.999F * d_level) {
                break;
            }
            d_level = level;
        }
        d_departures = ((d_cells / d_level).min(d_cap) - 1) * d_to_departure;
        if (d_site_noise) {
            const floats smooth = d_discriminant.blind_part(d_departures);
            d_colour = (1 + smooth / d_to_departure).max(0.5F);
            d_departures = (d_departures - smooth) / d_colour;
        }
        if (d_plan.fills_band) {
            // Another signal roughens the spectrum, and would match a ripple by chance.
            const float allowed = 1.1F + 12 / std::sqrt(static_cast<float>(d_plan.cells));
            d_departures /= std::sqrt(std::max(1.0F, d_departures.square().mean() / allowed));
        }
        return d_discriminant(d_departures);
    }

    spectral_plan d_plan;
    const spectrometer& d_spectrum;
    floats d_whitening;
    floats d_whitened;
    floats d_cells;
    bool d_site_noise;
    floats d_unsteadiness;
    floats d_steadiness;
    floats d_to_departure;
    shape_discriminant d_discriminant;
    std::optional<spectral_score> d_score;
    floats d_cap;
    float d_shape_scale = 1;
    std::optional<double> d_known_floor;
    std::vector<probe> d_probes;
    matrix<float> d_pilot_whitening;

    // Of the last window:
    float d_level = 1;
    floats d_colour;
    floats d_departures;
    floats d_shape;
    matrix<float> d_powers;
};

} // namespace

std::unique_ptr<matcher> make_spectral_matcher(const signal_template& t, const calibration& c)
{
    return std::make_unique<spectral_matcher>(t, c);
}

} // namespace gr::kernelsense
