#include "evidence/lags/lag_fold.h"

#include "dsp/smoothing.h"
#include "evidence/matched_power.h"

#include <volk/volk.h>

#include <numeric>

namespace gr::kernelsense {
namespace {

//! How much of the products' variance falls in the box at each phase, over its mean.
floats unevenness_by_phase(const energy_sums& energies, const fold_plan& plan, index_t count)
{
    const index_t phases = plan.phases();
    const double step = plan.period / phases;
    doubles cells = doubles::Zero(phases);
    for (index_t i = 0, phase = 0; i < count; ++i, phase = phase + 1 < phases ? phase + 1 : 0) {
        const double place = plan.first + i * step;
        const double first = place + (place < plan.slip_at ? 0 : plan.slip);
        cells[phase] += energies.between(first, first + step) *
                        energies.between(first + plan.lag, first + plan.lag + step);
    }
    const floats shares = (cells / std::max(cells.sum(), least_double)).cast<float>();
    floats boxes = floats::Zero(phases);
    for (index_t k = 0; k < box_cells; ++k) {
        boxes += rotated(shares, wrap(-k, phases));
    }
    return boxes * (static_cast<float>(count) / box_cells);
}

float squared(std::complex<float> z) { return z.real() * z.real() + z.imag() * z.imag(); }

Eigen::Array2f sum_of_pairs(const float* values, index_t pairs)
{
    using eight = Eigen::Array<float, 8, 1>;
    Eigen::Array2f sum = Eigen::Array2f::Zero();
    index_t done = 0;
    if (pairs >= 4) {
        eight sums = eight::Map(values);
        for (done = 4; done + 4 <= pairs; done += 4) {
            sums += eight::Map(values + 2 * done);
        }
        const Eigen::Array4f halves = sums.head<4>() + sums.tail<4>();
        sum = halves.head<2>() + halves.tail<2>();
    }
    for (; done < pairs; ++done) {
        sum += Eigen::Array2f::Map(values + 2 * done);
    }
    return sum;
}

} // namespace

void lag_sums::assign(const Eigen::Ref<const complexes>& x, index_t lag, index_t block)
{
    constexpr index_t batch = 2048; // samples, whose products stay in the cache
    const index_t blocks = std::max<index_t>(0, x.size() - lag) / block;
    const index_t at_once = std::max<index_t>(1, batch / block);
    d_block = block;
    d_per_sample = 1.0 / block;
    d_sums.resize(blocks + 1);
    d_products.resize(at_once * block);
    Eigen::Array2d sum = Eigen::Array2d::Zero();
    d_sums[0] = 0;
    for (index_t first = 0; first < blocks; first += at_once) {
        const index_t count = std::min(at_once, blocks - first);
        const std::complex<float>* early = x.data() + first * block;
        volk_32fc_x2_multiply_conjugate_32fc(d_products.data(), early + lag, early,
                                             count * block);
        const auto* next = reinterpret_cast<const float*>(d_products.data());
        for (index_t i = 1; i <= count; ++i, next += 2 * block) {
            sum += sum_of_pairs(next, block).cast<double>();
            d_sums[first + i] = { sum[0], sum[1] };
        }
    }
}

void energy_sums::assign(const Eigen::Ref<const complexes>& x, index_t block)
{
    const index_t blocks = x.size() / block;
    const floats powers = x.head(blocks * block).abs2();
    d_per_sample = 1.0 / block;
    d_sums.resize(blocks + 1);
    d_sums << 0, (block == 1 ? powers : group_means(powers, blocks)).cast<double>();
    std::partial_sum(d_sums.begin(), d_sums.end(), d_sums.begin());
}

index_t fold_plan::phases() const { return std::lround(box_cells * period / length); }

double fold_plan::freedom() const
{
    constexpr double overlap = 2.75; // boxes that share cells are worth so much less
    return (periods() - 1) * phases() / overlap;
}

fold_peak lag_fold::operator()(const lag_sums& lower, const lag_sums& upper,
                               const energy_sums& energies, const fold_plan& plan,
                               double notable)
{
    const index_t phases = plan.phases();
    const double step = plan.period / phases;
    const auto count = static_cast<index_t>(plan.periods() * phases);
    const bool is_between = &lower != &upper;
    d_edges.resize(count + 1);
    // After a gap the sums go on from where they were before it.
    std::complex<double> skipped = 0;
    double first = plan.first;
    const auto until = [&](double place) {
        return is_between ? (lower.until(place) + upper.until(place)) / 2.0
                          : lower.until(place);
    };
    const auto gap =
        static_cast<index_t>(std::min<double>(count + 1, (plan.slip_at - first) / step));
    for (index_t i = 0; i <= count; ++i) {
        if (i == gap) {
            skipped = until(first + i * step + plan.slip) - until(first + i * step);
            first += plan.slip;
        }
        d_edges[i] = until(first + i * step) - skipped;
    }
    const index_t boxes = count + 1 - box_cells;
    d_boxes = (d_edges.tail(boxes) - d_edges.head(boxes)).cast<std::complex<float>>();
    d_box_sums.setZero(phases);
    d_box_energies.setZero(phases);
    for (index_t start = 0; start < boxes; start += phases) {
        const index_t size = std::min(phases, boxes - start);
        d_box_sums.head(size) += d_boxes.segment(start, size);
        d_box_energies.head(size) += d_boxes.segment(start, size).abs2();
    }
    const index_t whole_periods = boxes / phases;
    d_counts.setConstant(phases, static_cast<float>(whole_periods));
    d_counts.head(boxes % phases) += 1;
    d_scatter = d_box_energies - d_box_sums.abs2() / d_counts;
    const auto variance = static_cast<float>(d_scatter.sum() / (boxes - phases));
    if (!(variance > 0)) {
        return {};
    }

    constexpr float steady_by_chance = 4; // the power of the other phases' mean, in noise
    const std::complex<float> total(d_edges[count] - d_edges[0]);
    const float all_boxes = static_cast<float>(count) / box_cells;
    d_powers.resize(phases);
    for (index_t phase = 0; phase < phases; ++phase) {
        const float own = d_counts[phase];
        const float others = all_boxes - own;
        const std::complex<float> rest = total - d_box_sums[phase];
        const float taken = std::max(0.0F, 1 - steady_by_chance * others * variance /
                                                   (squared(rest) + least_float));
        d_box_sums[phase] -= rest * (taken * own / others);
        d_powers[phase] =
            squared(d_box_sums[phase]) / (own * variance * (1 + taken * taken * own / others));
    }
    if (d_powers.maxCoeff() > notable) {
        floats raised = (unevenness_by_phase(energies, plan, count) / d_counts).max(1);
        // A stranger's preambles, which are alike, meet in only a few of the periods.
        for (index_t phase = 0; plan.steady && phase < phases; ++phase) {
            const double freedom = std::max(1.0F, d_counts[phase] - 1);
            raised[phase] = static_cast<float>(
                variance_at(d_scatter[phase] / (freedom * variance), freedom, raised[phase]));
        }
        d_powers /= raised;
    }
    // One match, however strong, is not a period: a preamble that came twice would make it.
    constexpr float for_each_further = 12;
    const floats most =
        for_each_further * (d_box_sums.abs2() / (d_box_energies + least_float) - 1).max(0);
    // The pattern may lie between two boxes, whose mean has less noise than either.
    constexpr float variance_of_mean = 1 - 0.5F / box_cells;
    index_t best = 0;
    d_powers.maxCoeff(&best);
    const float own = squared(d_box_sums[best]) + least_float;
    float highest = own;
    for (const index_t side : { -1, 1 }) {
        const index_t next = wrap(best + side, phases);
        if (d_counts[next] == d_counts[best]) {
            highest = std::max(highest, squared((d_box_sums[best] + d_box_sums[next]) / 2.0F) /
                                            variance_of_mean);
        }
    }
    d_powers[best] *= highest / own;
    return { d_powers.min(most).maxCoeff(), d_powers[best],
             std::sqrt(highest) / (d_counts[best] * box_cells * step) };
}

} // namespace gr::kernelsense
