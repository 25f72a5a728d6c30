#include "evidence/spectrum/spectral_detector.h"

#include "dsp/smoothing.h"
#include "evidence/spectrum/spectral_simulation.h"
#include "stats/laws.h"

namespace gr::kernelsense {
namespace {

//! What no cell may exceed, so that a tone or a neighbour cannot sway a match.
floats cell_caps(const spectral_plan& plan, const floats& variance, bool site_noise)
{
    constexpr double capped_noise = 1e-6;  // the share of noise cells that reach the cap
    constexpr float least_cap = 1.5F;      // times the level: room for a receiver's ripple
    constexpr float least_cap_on_site = 2; // and for a site's colour
    const double by_chance = power_tail_point(plan.cell_count(), capped_noise) - 1;
    const double signal = plan.design_snr * plan.shape_whitening * plan.shape.maxCoeff();
    return ((1 + static_cast<float>(by_chance) * variance.sqrt()) *
            static_cast<float>(1 + signal))
        .max(site_noise ? least_cap_on_site : least_cap);
}

//! The weighted mean of the cells, with each capped at so many times that mean.
float censored_level(const floats& cells, const floats& weights, const floats& caps)
{
    constexpr int most_steps = 40;
    constexpr float converged = 0.999F;
    float level = std::max((cells * weights).sum(), least_float);
    for (int step = 0; step < most_steps; ++step) {
        const float lower = std::max((cells.min(caps * level) * weights).sum(), least_float);
        if (lower > converged * level) {
            break;
        }
        level = lower;
    }
    return level;
}

} // namespace

spectral_detector::spectral_detector(const template_header& header, const signature& s,
                                     const calibration& c)
    : d_layout(c.layout()), d_plan(header, s, c), d_footprint(d_plan),
      d_site_noise(c.settings.site_noise), d_variance(measure_variance(c)),
      d_level_weights(d_variance.inverse() / d_variance.inverse().sum()),
      d_to_score((static_cast<float>(d_plan.cell_count()) / d_variance).sqrt()),
      d_cap(cell_caps(d_plan, d_variance, d_site_noise)),
      d_pilot_penalty(
          (d_variance / static_cast<float>(quantile(d_variance, 0.5))).max(1).sqrt()),
      d_discriminant(d_plan, d_variance)
{
    if (d_plan.colour_order > 0) {
        d_colour_basis = polynomial_basis(floats::Ones(d_layout.parts), d_plan.colour_order);
    }
    d_part_weights = regrouped(d_plan.shape.square(), d_layout.parts) + least_float;
    if (!d_plan.pilots.empty()) { // which are found first
        d_part_weights.setZero();
        d_part_weights[d_plan.pilots[0].position * d_layout.parts / (2 * d_layout.bins)] = 1;
    }
    d_part_weights /= d_part_weights.sum();
    if (!c.noise.white) {
        measure_shape_spread(c);
    }
    d_sensitivity = spectral_sensitivity(d_plan, d_discriminant, deflection(), false);
}

floats spectral_detector::measure_variance(const calibration& c) const
{
    if (c.noise.white) {
        return floats::Ones(d_plan.cells);
    }
    doubles variance = doubles::Zero(d_plan.cells);
    replay(c.recording, c.noise, [&](const observation& seen) {
        const floats cells = cells_of(seen);
        variance += (cells / cells.mean() - 1).square().cast<double>() *
                    (d_plan.cell_count() / (c.noise.windows * seen.window.unevenness));
    });
    // A variance is hard to measure, so a cell takes the median of its neighbours' unless its
    // own is higher beyond chance. 2 + 6 / n is the variance of a Gamma variable's square.
    constexpr double deviations = 4;
    constexpr index_t fewest_neighbours = 8;
    constexpr index_t parts_of_band = 32;
    const double error = std::sqrt((2 + 6.0 / d_plan.cell_count()) / c.noise.windows);
    const doubles usual =
        running_median(variance, std::max(fewest_neighbours, d_plan.cells / parts_of_band))
            .max(1);
    return (variance > usual * (1 + deviations * error * (1 + error)))
        .select(variance, usual)
        .cast<float>();
}

void spectral_detector::measure_shape_spread(const calibration& c)
{
    const double windows = c.noise.windows;
    window_terms terms(*this);
    double variance = 0;
    replay(c.recording, c.noise, [&](const observation& seen) {
        variance += discriminate(seen, terms).square().mean() / windows;
    });
    // The recording's own error shifts every later window alike, which counts as variance.
    d_shape_scale = static_cast<float>(
        1 / std::sqrt(std::max(1.0, variance) * (windows + 1) / (windows - 1)));
}

spectral_detector::window_terms::window_terms(const spectral_detector& owner)
    : pilot_powers(owner.d_plan.pilots.size(), owner.d_plan.offsets.size()),
      discriminant(owner.d_discriminant), ratio(owner.d_plan, owner.deflection()),
      probes(probes_for(owner.d_plan))
{
}

std::unique_ptr<detector::scratch> spectral_detector::make_scratch() const
{
    return std::make_unique<window_terms>(*this);
}

floats spectral_detector::cells_of(const observation& seen) const
{
    const floats& bins = seen.whitened_psd;
    floats cells = group_means(bins, d_plan.cells);
    // The bin at DC is a copy of its neighbours. One from far across the band keeps the bins
    // there independent.
    if (const index_t dc = -d_layout.first_bin; dc >= 0 && dc < bins.size()) {
        const index_t far_away = 5 * bins.size() / 11; // spurs sit at simpler fractions
        const index_t width = d_plan.cell_bins;
        floats around_dc = bins.segment(dc / width * width, width);
        around_dc[dc % width] = bins[(dc + far_away) % bins.size()];
        cells[dc / width] = group_means(around_dc, 1)[0];
    }
    return cells;
}

const floats& spectral_detector::discriminate(const observation& seen, window_terms& t) const
{
    t.cells = cells_of(seen);
    d_footprint.remove_strangers(seen, t.cells);
    t.level = censored_level(t.cells, d_level_weights, d_cap);
    const auto spread = static_cast<float>(std::sqrt(seen.window.unevenness));
    t.scores = (t.cells * (1 / t.level) - 1).min((d_cap - 1) * spread) * d_to_score;
    if (d_plan.colour_order > 0) {
        d_discriminant.divide_by_colour(t.scores, d_to_score, t.colour);
    }
    t.scores *= 1 / spread;
    if (d_plan.fills_band) {
        // Another signal roughens the PSD, and would match a ripple by chance. So the scores'
        // mean square is held to what noise and its sampling error can reach.
        constexpr float noise_roughness = 1.1F;
        constexpr float sampling_margin = 12;
        const float allowed =
            noise_roughness + sampling_margin / std::sqrt(static_cast<float>(d_plan.cells));
        t.scores /= std::sqrt(std::max(1.0F, t.scores.square().mean() / allowed));
    }
    return d_discriminant(t.scores, t.discriminant);
}

void spectral_detector::update_bias(const noise_model& noise, window_terms& t) const
{
    t.bias_revision = noise.revision;
    t.bias = {};
    // A signal that fills the band leaves nowhere to measure the receiver's own ripple.
    if (noise.ripple.size() > 0 && deflection() > 0 && !d_plan.fills_band) {
        const floats cells = regrouped(noise.ripple, d_plan.cells);
        const float level = censored_level(cells, d_level_weights, d_cap);
        t.bias = { d_plan, d_discriminant, (cells / level - 1) * d_to_score, noise,
                   t.discriminant };
    }
}

void spectral_detector::add_tall_humps(const observation& seen, floats& shape) const
{
    constexpr double flank = 1.2;      // widths from its middle
    constexpr double deviations = 5;   // of the colour's error
    constexpr float own_ripple = 0.2F; // of the log colour, where no recording has removed it
    const floats& logs = seen.log_colour;
    const double bins = d_plan.cell_count() * d_plan.width;
    const double allowed = seen.widest_drift + (seen.noise.power ? 0 : own_ripple) +
                           deviations * std::sqrt(seen.window.unevenness / (flank * 2 * bins));
    if (logs.maxCoeff() - logs.minCoeff() <= allowed) {
        return;
    }
    const double parts_in_cell = static_cast<double>(logs.size()) / d_plan.cells;
    for (index_t i = 0; i < shape.size(); ++i) {
        const index_t middle = (d_plan.middle + d_plan.cell_shifts[i]) % d_plan.cells;
        const auto at = [&](double widths) {
            return value_at(logs, (middle + 0.5 + widths * d_plan.width) * parts_in_cell - 0.5);
        };
        const double height = at(0) - std::max(at(-flank), at(flank));
        shape[i] += static_cast<float>(std::max(0.0, height - allowed) * std::sqrt(bins));
    }
}

void spectral_detector::measure_pilots(const observation& seen, window_terms& t) const
{
    const floats& floor = seen.noise.line_floor;
    t.pilot_powers.setZero();
    auto probe = t.probes.begin();
    for (index_t pilot = 0; pilot < t.pilot_powers.rows(); ++pilot) {
        float* powers = &t.pilot_powers(pilot, 0);
        float* out = powers;
        for (const auto& range : d_plan.ranges) {
            (probe++)->add_powers(seen.window.spectra, d_layout, out);
            out += range.count;
        }
        // The level changes little within a cell, so it is found once for each.
        const index_t position = d_plan.pilots[pilot].position;
        const index_t cell_steps = 2 * d_plan.cell_bins;
        index_t cell_end = 0;
        float gain = 0;
        for (index_t i = 0; i < t.pilot_powers.cols(); ++i) {
            const index_t step = position + d_plan.offsets[i];
            if (step < 0 || step >= 2 * d_layout.bins - 1) {
                powers[i] = 0;
                continue;
            }
            if (step >= cell_end) {
                const index_t cell = step / cell_steps;
                cell_end = (cell + 1) * cell_steps;
                gain = 2 / (d_pilot_penalty[cell] * t.level * colour_at(cell, seen, t));
            }
            powers[i] *= gain / (floor[step / 2] + floor[(step + 1) / 2]);
        }
    }
}

float spectral_detector::colour_at(index_t cell, const observation& seen,
                                   const window_terms& t) const
{
    const double place = (cell + 0.5) * d_layout.parts / d_plan.cells - 0.5;
    return std::exp(value_at(seen.log_colour, place)) *
           (d_plan.colour_order > 0 ? t.colour[cell] : 1);
}

double spectral_detector::statistic(const observation& seen, scratch& space) const
{
    auto& terms = static_cast<window_terms&>(space);
    if (terms.bias_revision != seen.noise.revision) {
        update_bias(seen.noise, terms);
    }
    terms.shape = discriminate(seen, terms);
    if (terms.bias.wall > 0) {
        terms.shape -= terms.bias.by_shift;
    }
    if (d_plan.colour_order > 0 && d_plan.is_narrow()) {
        add_tall_humps(seen, terms.shape);
    }
    terms.shape *= d_shape_scale;
    measure_pilots(seen, terms);
    return terms.ratio(terms.shape, terms.pilot_powers);
}

tail_law spectral_detector::null_law(const calibration& c) const
{
    return spectral_null_law(d_plan, d_discriminant, deflection(), c.settings);
}

double spectral_detector::sensitivity(double threshold, bool faded) const
{
    return faded
               ? spectral_sensitivity(d_plan, d_discriminant, deflection(), true).at(threshold)
               : d_sensitivity.at(threshold);
}

double spectral_detector::handicap(const observation& seen, const scratch& space) const
{
    // With no pilot, a steady signal must also stand above the receiver's ripple.
    const double wall = static_cast<const window_terms&>(space).bias.wall * d_shape_scale;
    const double unsteady =
        std::max(std::sqrt(seen.window.unevenness),
                 d_plan.pilots.empty() && wall > 0 ? wall / deflection() : 1);
    if (d_plan.frequency_agile || !seen.noise.drifts) {
        return unsteady;
    }
    const floats& logs = seen.log_colour;
    // The mean of the colour, to second order, over the colour where the signal is.
    const float mean = logs.mean();
    return unsteady * std::exp((logs * d_part_weights).sum() - mean) /
           (1 + (logs - mean).square().mean() / 2);
}

} // namespace gr::kernelsense
