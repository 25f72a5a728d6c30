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

shape_discriminant::shape_discriminant(const spectral_plan& plan, const floats& unsteadiness,
                                       int blind_order)
    : d_shifts(plan.cell_shifts), d_pattern(saturated(plan)),
      d_gain(plan.whitening / unsteadiness.sqrt()), d_blind(plan.cells, blind_order + 1),
      d_correlate(d_pattern), d_scale(d_shifts.size()), d_result(d_shifts.size())
{
    const floats axis = floats::LinSpaced(plan.cells, -1, 1);
    for (int order = 0; order <= blind_order; ++order) {
        Eigen::VectorXf next = order == 0 ? unsteadiness.rsqrt().eval()
                                          : (d_blind.col(order - 1).array() * axis).eval();
        next -= d_blind.leftCols(order) * (d_blind.leftCols(order).transpose() * next);
        d_blind.col(order) = next.normalized();
    }

    const floats whole = circular_correlator(d_pattern.square())(d_gain.square());
    floats variance = whole;
    for (const auto& blind : d_blind.colwise()) {
        variance -= d_correlate(d_gain * blind.array()).square();
    }
    for (std::size_t i = 0; i < d_shifts.size(); ++i) {
        const float left = variance[d_shifts[i]];
        d_scale[i] = left > 1e-4F * whole[d_shifts[i]] ? 1 / std::sqrt(left) : 0;
    }
    const auto unshifted = std::find(d_shifts.begin(), d_shifts.end(), 0) - d_shifts.begin();
    d_design_deflection =
        d_scale[unshifted] > 0
            ? std::sqrt(plan.cell_count()) / (d_scale[unshifted] * plan.shape_whitening)
            : 0;
}

floats shape_discriminant::blind_part(const floats& departures) const
{
    return d_blind * (d_blind.transpose() * departures.matrix());
}

const floats& shape_discriminant::operator()(const floats& departures)
{
    d_input = departures;
    for (const auto& blind : d_blind.colwise()) {
        d_input -= blind.array() * blind.dot(departures.matrix());
    }
    d_input *= d_gain;
    const auto all_shifts = d_correlate(d_input);
    for (std::size_t i = 0; i < d_shifts.size(); ++i) {
        d_result[i] = all_shifts[d_shifts[i]] * d_scale[i];
    }
    return d_result;
}

floats shape_discriminant::direction(index_t place) const
{
    const index_t shift = d_shifts[place];
    floats shifted(d_pattern.size());
    shifted << d_pattern.tail(shift), d_pattern.head(d_pattern.size() - shift);
    shifted *= d_gain * d_scale[place];
    return shifted - blind_part(shifted);
}

spectral_score::spectral_score(const spectral_plan& plan, double deflection)
    : d_plan(plan), d_deflection(static_cast<float>(deflection)),
      d_evidence(plan.offsets.size())
{
}

double spectral_score::operator()(const floats& shape, const matrix<float>& pilot_powers)
{
    for (index_t i = 0; i < d_evidence.size(); ++i) {
        d_evidence[i] = d_deflection * (shape[d_plan.offset_cell[i]] - d_deflection / 2);
    }
    const auto segments = static_cast<float>(d_plan.segments);
    for (index_t p = 0; p < pilot_powers.rows(); ++p) {
        // The log of a noncentral chi-squared density over the central one, by its saddle
        // point.
        const auto energy =
            static_cast<float>(d_plan.design_snr * d_plan.pilots[p].gain * segments);
        d_root = (1 + 4 * energy / segments * pilot_powers.row(p).transpose().array()).sqrt();
        d_evidence += segments * (d_root - 1 - ((1 + d_root) / 2).log()) - energy;
    }
    const double whole = simd::log_mean_exp(d_evidence.data(), d_evidence.size());
    d_faded_leads = false;
    if (d_plan.pilots.empty() || d_deflection == 0) {
        return whole;
    }

    constexpr float faded_deflection = 4;
    constexpr double faded_share = 0.03;
    d_faded = faded_deflection * (shape - faded_deflection / 2);
    const double faded =
        simd::log_mean_exp(d_faded.data(), d_faded.size()) + std::log(faded_share);
    // A strong signal's shape outweighs its pilot, but the pilot places it far better.
    d_faded_leads = faded > whole && whole < d_deflection * shape.maxCoeff() + 3;
    return std::max(whole, faded) + std::log1p(std::exp(-std::abs(whole - faded)));
}

index_t spectral_score::best_offset() const
{
    index_t best = 0;
    if (!d_faded_leads) {
        d_evidence.maxCoeff(&best);
        return best;
    }
    d_faded.maxCoeff(&best);
    const auto [first, last] =
        std::equal_range(d_plan.offset_cell.begin(), d_plan.offset_cell.end(), best);
    return first - d_plan.offset_cell.begin() + (last - first) / 2;
}

} // namespace gr::kernelsense
