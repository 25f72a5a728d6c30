#include "evidence/lags/lag_fold.h"

#include "evidence/matched_power.h"

#include <volk/volk.h>

#include <utility>

namespace gr::kernelsense {
namespace {

//! How much of the products' variance falls in the box at each phase, over its mean.
floats unevenness_by_phase(energy_sums& energies, const fold_plan& plan, index_t count)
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
    resize(blocks, block);
    d_products.resize(at_once * block);
    Eigen::Array2d sum = Eigen::Array2d::Zero();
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

void lag_sums::cells_from(double first, double step, Eigen::Ref<complexes> cells) const
{
    constexpr int fraction_bits = 32; // stepping in integers is three times as quick
    const auto fixed = [](double blocks) {
        return static_cast<index_t>(blocks * (index_t{ 1 } << fraction_bits));
    };
    const index_t each = fixed(step * d_per_sample);
    const index_t last = d_sums.size() - 1;
    // As pairs, since the compiler would pass complex numbers through memory.
    const auto* sums = reinterpret_cast<const double*>(d_sums.data());
    const auto at = [=](index_t place) {
        return sums + 2 * std::min(last, place >> fraction_bits);
    };
    auto* out = reinterpret_cast<float*>(cells.data());
    index_t place = fixed(first * d_per_sample + 0.5);
    const double* before = at(place);
    for (const float* end = out + 2 * cells.size(); out < end; out += 2) {
        const double* after = at(place += each);
        out[0] = static_cast<float>(after[0] - before[0]);
        out[1] = static_cast<float>(after[1] - before[1]);
        before = after;
    }
}

void energy_sums::assign(const Eigen::Map<const complexes>& x, index_t block)
{
    resize(x.size() / block, block);
    d_unsummed = x.data();
}

double energy_sums::between(double first, double end)
{
    if (const auto* next = reinterpret_cast<const float*>(std::exchange(d_unsummed, nullptr))) {
        double sum = 0;
        for (double& after : d_sums.tail(d_sums.size() - 1)) {
            Eigen::Array4f squares = Eigen::Array4f::Zero();
            const float* stop = next + 2 * d_block;
            for (; next + 4 <= stop; next += 4) {
                squares += Eigen::Array4f::Map(next).square();
            }
            after = sum +=
                squares.sum() + (next < stop ? next[0] * next[0] + next[1] * next[1] : 0);
            next = stop;
        }
    }
    return until(end) - until(first);
}

index_t fold_plan::phases() const { return std::lround(box_cells * period / length); }

double fold_plan::freedom() const
{
    constexpr double overlap = 2.75; // boxes that share cells are worth so much less
    return (periods() - 1) * phases() / overlap;
}

fold_peak lag_fold::operator()(const lag_sums& lower, const lag_sums& upper,
                               energy_sums& energies, const fold_plan& plan, double notable)
{
    const index_t phases = plan.phases();
    const double step = plan.period / phases;
    const auto count = static_cast<index_t>(plan.periods() * phases);
    const auto gap =
        static_cast<index_t>(std::clamp<double>((plan.slip_at - plan.first) / step, 0, count));
    const auto cut_into_cells = [&](const lag_sums& sums, complexes& all) {
        all.resize(std::max(all.size(), count)); // trials differ in size, and take turns
        sums.cells_from(plan.first, step, all.head(gap));
        sums.cells_from(plan.first + gap * step + plan.slip, step,
                        all.segment(gap, count - gap));
        return floats::Map(reinterpret_cast<float*>(all.data()), 2 * count);
    };
    auto cells = cut_into_cells(lower, d_cells);
    if (&lower != &upper) {
        cells = (cells + cut_into_cells(upper, d_upper_cells)) * 0.5F;
    }
    const index_t boxes = count + 1 - box_cells;
    d_box_sums.setZero(phases);
    d_squares.setZero(2 * phases);
    d_boxes.resize(2 * phases);
    auto box_sums = floats::Map(reinterpret_cast<float*>(d_box_sums.data()), 2 * phases);
    for (index_t start = 0; start < boxes; start += phases) {
        static_assert(box_cells == 4);
        const index_t size = 2 * std::min(phases, boxes - start);
        const auto later = [&](index_t k) { return cells.segment(2 * (start + k), size); };
        d_boxes.head(size) = (later(0) + later(1)) + (later(2) + later(3));
        box_sums.head(size) += d_boxes.head(size);
        d_squares.head(size) += d_boxes.head(size).square();
    }
    d_box_energies = d_squares.reshaped(2, phases).colwise().sum();
    const index_t whole_periods = boxes / phases;
    d_counts.setConstant(phases, static_cast<float>(whole_periods));
    d_counts.head(boxes % phases) += 1;
    d_scatter = d_box_energies - d_box_sums.abs2() / d_counts;
    const auto variance = static_cast<float>(d_scatter.sum() / (boxes - phases));
    if (!(variance > 0)) {
        return {};
    }

    constexpr float steady_by_chance = 4; // the power of the other phases' mean, in noise
    const std::complex<float> total = d_cells.head(count).sum();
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
