#include "evidence/spectrum/spectral_score.h"

#include "simd/simd.h"

namespace gr::kernelsense {
namespace {

//! A Gaussian signal of SNR s in a bin is best weighted by s / (1 + s).
floats saturated(const spectral_plan& plan)
{
    const floats s = plan.shape * static_cast<float>(plan.design_snr * plan.shape_whitening);
    return s / (1 + s.abs());
}

} // namespace

shape_discriminant::shape_discriminant(const spectral_plan& plan,
                                       const floats& relative_variance)
    : d_shifts(plan.cell_shifts), d_pattern(saturated(plan)),
      d_gain(plan.whitening / relative_variance.sqrt()),
      d_nuisances(polynomial_basis(relative_variance.rsqrt(), plan.colour_order)),
      d_scale(d_shifts.size())
{
    const floats whole = circular_correlator(d_pattern.square())(d_gain.square());
    circular_correlator correlate(d_pattern);
    floats variance = whole;
    for (const auto& nuisance : d_nuisances.colwise()) {
        variance -= correlate(d_gain * nuisance.array()).square();
    }
    d_mean_variance = std::max(variance.mean(), least_float);
    constexpr float rounding = 1e-4F; // a shift with no more left over is all nuisance
    for (std::size_t i = 0; i < d_shifts.size(); ++i) {
        const float left = variance[d_shifts[i]];
        d_scale[i] = left > rounding * whole[d_shifts[i]] ? 1 / std::sqrt(left) : 0;
    }
    const auto unshifted = std::ranges::find(d_shifts, 0) - d_shifts.begin();
    d_design_deflection =
        d_scale[unshifted] > 0
            ? std::sqrt(plan.cell_count()) / (d_scale[unshifted] * plan.shape_whitening)
            : 0;
}

floats shape_discriminant::nuisance_part(const floats& scores) const
{
    return projected(d_nuisances, scores);
}

void shape_discriminant::divide_by_colour(floats& scores, const floats& to_score,
                                          floats& colour) const
{
    constexpr float least_colour = 0.5F; // a polynomial can swing too low beside a signal
    colour = nuisance_part(scores);
    scores -= colour;
    colour = (1 + colour / to_score).max(least_colour);
    scores /= colour;
}

const floats& shape_discriminant::operator()(const floats& scores, scratch& space) const
{
    space.d_input = (scores - nuisance_part(scores)) * d_gain;
    const auto all_shifts = space.d_correlate(space.d_input);
    for (std::size_t i = 0; i < d_shifts.size(); ++i) {
        space.d_result[i] = all_shifts[d_shifts[i]] * d_scale[i];
    }
    return space.d_result;
}

double shape_discriminant::mean_square(const floats& scores, scratch& space) const
{
    space.d_input = (scores - nuisance_part(scores)) * d_gain;
    return space.d_correlate(space.d_input).square().mean() / d_mean_variance;
}

floats shape_discriminant::direction(index_t place) const
{
    const floats shifted = rotated(d_pattern, d_shifts[place]) * (d_gain * d_scale[place]);
    return shifted - nuisance_part(shifted);
}

likelihood_ratio::likelihood_ratio(const spectral_plan& plan, double deflection)
    : d_plan(plan), d_deflection(static_cast<float>(deflection)),
      d_by_offset(plan.offsets.size())
{
}

double likelihood_ratio::operator()(const floats& shape, const matrix<float>& pilot_powers)
{
    for (index_t i = 0; i < d_by_offset.size(); ++i) {
        d_by_offset[i] = d_deflection * (shape[d_plan.offset_cell[i]] - d_deflection / 2);
    }
    const auto segments = static_cast<float>(d_plan.segments);
    for (index_t p = 0; p < pilot_powers.rows(); ++p) {
        // The log of a noncentral chi-squared density over the central one, by its saddle
        // point.
        const auto energy =
            static_cast<float>(d_plan.design_snr * d_plan.pilots[p].gain * segments);
        d_root = (1 + 4 * energy / segments * pilot_powers.row(p).transpose().array()).sqrt();
        d_by_offset += segments * (d_root - 1 - ((1 + d_root) / 2).log()) - energy;
    }
    const double whole = simd::log_mean_exp(d_by_offset.data(), d_by_offset.size());
    d_faded_leads = false;
    if (d_plan.pilots.empty() || d_deflection == 0) {
        return whole;
    }

    constexpr float faded_deflection = 4;      // about where a shape alone is detected
    constexpr double faded_prior = 0.03;       // small, so it costs a steady signal little
    constexpr double least_pilot_evidence = 3; // nats, for a pilot to set the offset
    d_faded = faded_deflection * (shape - faded_deflection / 2);
    const double faded =
        simd::log_mean_exp(d_faded.data(), d_faded.size()) + std::log(faded_prior);
    // A strong signal's shape outweighs its pilot, but the pilot places it far better.
    d_faded_leads =
        faded > whole && whole < d_deflection * shape.maxCoeff() + least_pilot_evidence;
    return std::max(whole, faded) + std::log1p(std::exp(-std::abs(whole - faded)));
}

index_t likelihood_ratio::best_offset() const
{
    index_t best = 0;
    if (!d_faded_leads) {
        d_by_offset.maxCoeff(&best);
        return best;
    }
    d_faded.maxCoeff(&best);
    const auto [first, last] =
        std::equal_range(d_plan.offset_cell.begin(), d_plan.offset_cell.end(), best);
    return first - d_plan.offset_cell.begin() + (last - first) / 2;
}

} // namespace gr::kernelsense
