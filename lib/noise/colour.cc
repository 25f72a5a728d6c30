#include "noise/colour.h"

#include "simd/simd.h"

#include <Eigen/Cholesky>

namespace gr::kernelsense {

Eigen::MatrixXf polynomial_basis(const floats& first, int order)
{
    const doubles axis = doubles::LinSpaced(first.size(), -1, 1);
    Eigen::MatrixXd basis(first.size(), order + 1);
    for (int k = 0; k <= order; ++k) {
        Eigen::VectorXd next =
            k == 0 ? first.cast<double>().eval() : (basis.col(k - 1).array() * axis).eval();
        next -= basis.leftCols(k) * (basis.leftCols(k).transpose() * next);
        basis.col(k) = next.normalized();
    }
    return basis.cast<float>();
}

floats projected(const Eigen::MatrixXf& basis, const floats& values)
{
    floats part(values.size());
    simd::project(rows_view<float>(basis.data(), basis.cols(), basis.rows()), values.data(),
                  part.data());
    return part;
}

colour_fit::colour_fit(const spectrum_layout& layout)
    : d_count(layout.count_in(layout.parts)),
      d_basis(polynomial_basis(floats::Ones(layout.parts), layout.colour_order)),
      d_error(d_basis.rowwise().norm() / static_cast<float>(std::sqrt(d_count)))
{
}

void colour_fit::operator()(const floats& parts, double unevenness)
{
    constexpr double deviations = 4.2;     // a part of noise is so high in one window of 500
    constexpr float deepest_notch = 1e-9F; // of the mean: rounding error lies below
    // The logarithm of a mean of n powers is low by 1 / 2n.
    d_logs = parts.max(deepest_notch * parts.mean() + least_float).log() +
             static_cast<float>(0.5 / d_count);
    d_log_colour = projected(d_basis, d_logs);
    d_occupied.clear();
    const auto limit = static_cast<float>(deviations * std::sqrt(unevenness / d_count));
    if ((d_logs - d_log_colour).maxCoeff() > limit) {
        leave_out_signals(limit);
    }
}

std::vector<span> colour_fit::raised_runs(float limit) const
{
    // A strong signal's skirts go on far under the limit. Cut short, they would end in an edge.
    constexpr float tall = 10; // times the limit
    constexpr float foot = 0.15F;
    const floats heights = d_logs - d_log_colour;
    std::vector<span> runs =
        runs_where(heights.size(), [&](index_t i) { return heights[i] > limit; });
    for (span& run : runs) {
        if (heights.segment(run.first, run.size()).maxCoeff() > tall * limit) {
            while (run.first > 0 && heights[run.first - 1] > foot * limit) {
                --run.first;
            }
            while (run.end < heights.size() && heights[run.end] > foot * limit) {
                ++run.end;
            }
        }
    }
    return runs;
}

void colour_fit::leave_out_signals(float limit)
{
    constexpr int most_rounds = 12;
    constexpr float with_highest = 0.4F; // of its height: lower ones may be only its ringing
    constexpr float least_kept = 0.25F;  // of the parts
    constexpr float stiffness = 2e-3F;   // holds the highest order still across a wide gap
    const index_t parts = d_logs.size();
    Eigen::MatrixXf normal = Eigen::MatrixXf::Identity(d_basis.cols(), d_basis.cols());
    normal.diagonal().array() += stiffness * floats::LinSpaced(d_basis.cols(), 0, 1).square();
    Eigen::VectorXf sums = d_basis.transpose() * d_logs.matrix();
    floats kept = floats::Ones(parts);
    const auto leave_out = [&](index_t i) {
        const Eigen::VectorXf row = d_basis.row(i);
        normal.noalias() -= kept[i] * row * row.transpose();
        sums -= kept[i] * d_logs[i] * row;
        kept[i] = 0;
    };
    for (int round = 0; round < most_rounds && kept.mean() > least_kept; ++round) {
        const floats heights = (d_logs - d_log_colour) * kept;
        const float cut = std::max(limit, with_highest * heights.maxCoeff());
        if (heights.maxCoeff() <= cut) {
            break;
        }
        for (index_t i = 0; i < parts; ++i) {
            if (heights[i] > cut) {
                leave_out(i);
            }
        }
        d_log_colour.matrix().noalias() = d_basis * normal.llt().solve(sums);
    }
    for (const span run : raised_runs(limit)) {
        for (index_t i = run.first; i < run.end && kept.mean() > least_kept; ++i) {
            leave_out(i);
        }
    }
    d_log_colour.matrix().noalias() = d_basis * normal.llt().solve(sums);
    // Nothing holds the polynomial where there are no quiet parts.
    const float lowest = (kept > 0).select(d_log_colour, INFINITY).minCoeff();
    d_log_colour =
        (kept > 0).select(d_log_colour, d_log_colour.max(lowest).min(d_logs + limit));

    const std::vector<span> raised = raised_runs(limit);
    const auto is_high = [&](index_t i) {
        return std::ranges::any_of(raised,
                                   [&](const span& run) { return run.overlaps({ i, i + 1 }); });
    };
    for (const span run : runs_where(parts, [&](index_t i) {
             return is_high(i - 1) || is_high(i) || is_high(i + 1);
         })) {
        const float low = d_logs[run.first];
        const float high = d_logs[run.end - 1];
        const float peak = d_logs.segment(run.first, run.size()).maxCoeff();
        d_occupied.push_back({ run, peak - std::max(low, high) > std::abs(low - high) });
    }
}

} // namespace gr::kernelsense
