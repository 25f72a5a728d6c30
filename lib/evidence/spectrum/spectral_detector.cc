#include "evidence/spectrum/spectral_detector.h"

#include "dsp/smoothing.h"
#include "evidence/spectrum/spectral_simulation.h"
#include "stats/laws.h"

namespace gr::kernelsense {
namespace {

constexpr int site_colour_order = 6; // follows an antenna's response, but not a channel's edge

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
    : d_layout(c.layout()), d_plan(header, s, c), d_site_noise(c.settings.site_noise),
      d_variance(measure_variance(c)),
      d_level_weights(d_variance.inverse() / d_variance.inverse().sum()),
      d_to_score((static_cast<float>(d_plan.cell_count()) / d_variance).sqrt()),
      d_cap(cell_caps(d_plan, d_variance, d_site_noise)),
      d_pilot_penalty(
          (d_variance / static_cast<float>(quantile(d_variance, 0.5))).max(1).sqrt()),
      d_discriminant(d_plan, d_variance, d_site_noise ? site_colour_order : 0)
{
    if (c.noise.power) {
        measure_shape_spread(c);
    }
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
                    (d_plan.cell_count() / c.noise.windows);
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
    std::vector<double> levels;
    double variance = 0;
    replay(c.recording, c.noise, [&](const observation& seen) {
        variance += discriminate(seen, terms).square().mean() / windows;
        levels.push_back(terms.level);
    });
    d_level_over_power = quantile(levels, 0.5) / *c.noise.power;
    // The recording's own error shifts every later window alike, which counts as variance.
    if (!c.noise.white) {
        d_shape_scale = static_cast<float>(
            1 / std::sqrt(std::max(1.0, variance) * (windows + 1) / (windows - 1)));
    }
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
        const index_t far_away =
            5 * bins.size() / 11; // and off the simple fractions, where spurs sit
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
    t.level = censored_level(t.cells, d_level_weights, d_cap);
    t.scores = ((t.cells / t.level).min(d_cap) - 1) * d_to_score;
    if (d_site_noise) {
        constexpr float least_colour = 0.5F; // a polynomial can swing too low beside a signal
        const floats smooth = d_discriminant.nuisance_part(t.scores);
        t.colour = (1 + smooth / d_to_score).max(least_colour);
        t.scores = (t.scores - smooth) / t.colour;
    }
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
        const index_t position = d_plan.pilots[pilot].position;
        const float level =
            t.level * (d_site_noise ? t.colour[position / (2 * d_plan.cell_bins)] : 1);
        for (index_t i = 0; i < t.pilot_powers.cols(); ++i) {
            const index_t step = position + d_plan.offsets[i];
            const bool in_view = step >= 0 && step < 2 * d_layout.bins - 1;
            powers[i] *= in_view ? 2 /
                                       ((floor[step / 2] + floor[(step + 1) / 2]) *
                                        d_pilot_penalty[step / 2 / d_plan.cell_bins]) /
                                       level
                                 : 0;
        }
    }
}

double spectral_detector::statistic(const observation& seen, scratch& space) const
{
    auto& terms = static_cast<window_terms&>(space);
    terms.shape = discriminate(seen, terms) * d_shape_scale;
    measure_pilots(seen, terms);
    return terms.ratio(terms.shape, terms.pilot_powers);
}

tail_law spectral_detector::null_law(const calibration& c) const
{
    return spectral_null_law(d_plan, d_discriminant, deflection(), c.settings);
}

double spectral_detector::sensitivity(double threshold, bool faded) const
{
    return spectral_sensitivity(d_plan, d_discriminant, deflection(), threshold, faded);
}

} // namespace gr::kernelsense
