#include "evidence/known/repeat_search.h"

#include "simd/simd.h"
#include "stats/laws.h"

#include <volk/volk.h>

namespace gr::kernelsense {
namespace {

constexpr index_t most_repeats = 16; // more gain little, and need ever more clock errors

// Steps of the search, at which the nearest loses about half a decibel on average.
constexpr double offset_step = 0.6; // over a waveform's length
constexpr double drift_step = 1.2;  // over its width, from the first repeat to the last

} // namespace

repeat_search::repeat_search(const known_waveforms& known, std::size_t first, std::size_t end,
                             double range, index_t samples)
    : d_first(first), d_period(known.waveforms[first].period),
      d_repeats(std::clamp<index_t>(std::lround(1.0 * samples / d_period), 1, most_repeats)),
      d_repeats_are_alike(known.is_learned), d_sample_share(known.band.width / known.band.rate),
      d_envelope(floats::Zero(d_period))
{
    const index_t length = known.waveforms[first].samples.size();
    d_step = std::lround(2 * offset_step * d_period / std::min(length, samples));
    d_step -= d_step > 1 ? d_step % 2 : 0; // whole bins need no second transform
    d_reach = std::lround(2 * range / known.band.rate * d_period / d_step);
    d_envelope.head(length) = 1;
    d_freedom = std::min(length, samples) * d_sample_share;
    fourier forward(d_period, true);
    for (std::size_t i = first; i < end; ++i) {
        forward.iq_samples().head(length) = known.waveforms[i].samples.matrix().normalized();
        forward.execute();
        d_patterns.emplace_back(forward.bins().conjugate());
    }
}

repeat_search::scratch::scratch(const repeat_search& owner)
    : d_forward(owner.d_period, true, owner.d_repeats * (1 + owner.d_step % 2)),
      d_backward(owner.d_period, fourier::direction::iq_backward),
      d_energy_under(owner.d_envelope), d_weights(owner.d_repeats, owner.d_period),
      d_powers(owner.d_repeats, owner.d_period), d_sums(owner.d_period)
{
}

index_t repeat_search::clock_reach() const
{
    const double most_drift = usual_clock_error * (d_repeats - 1) * d_period * d_sample_share;
    return std::lround(most_drift / drift_step);
}

index_t repeat_search::drift(index_t repeat, index_t clock) const
{
    return std::lround(usual_clock_error * clock / (clock_reach() + 0.5) * d_period *
                       (repeat - (d_repeats - 1) / 2.0));
}

double repeat_search::cost() const
{
    constexpr double each_sample = 4.2;
    constexpr double each_clock = 0.06;
    return d_patterns.size() * (2.0 * d_reach + 1) * d_repeats * d_period *
           (each_sample + each_clock * (2 * clock_reach() + 1));
}

double repeat_search::tries() const
{
    // Neighbouring offsets and clocks are alike, so they count as less than a try each.
    constexpr double each_further = 0.65;
    return d_patterns.size() * d_period * (1 + 2 * d_reach * each_further) *
           (1 + 2 * clock_reach() * each_further);
}

double repeat_search::neg_log_p(double power, index_t more_looks) const
{
    // Each look is a Beta variable, whose tail is a little lighter than the exponential one.
    const auto looks = static_cast<double>(d_repeats_are_alike ? 1 : d_repeats + more_looks);
    power /= d_repeats_are_alike ? d_repeats : 1;
    const double excess = std::max(0.0, power / looks - 1);
    return gamma_neg_log_tail(looks, power) + looks * excess * excess / (2 * d_freedom);
}

double repeat_search::power_at(double chance) const
{
    return d_repeats_are_alike ? -std::log(chance) * d_repeats
                               : gamma_tail_point(d_repeats, chance);
}

void repeat_search::prepare(const Eigen::Ref<const complexes>& x, scratch& space) const
{
    constexpr float least_energy = 0.01F; // of the mean, where the samples have ended
    auto piece = space.d_forward.iq_samples();
    for (index_t k = 0; k < d_repeats; ++k) {
        const index_t count = std::min(d_period, x.size() - k * d_period);
        piece << x.segment(k * d_period, count), complexes::Zero(d_period - count);
        space.d_weights.row(k) = space.d_energy_under(piece.abs2());
        space.d_forward.execute(k);
        if (d_step % 2 == 1) {
            turn(piece, -0.5 / d_period);
            space.d_forward.execute(d_repeats + k);
        }
    }
    const float mean = std::max(space.d_weights.mean(), least_float);
    space.d_weights = mean / space.d_weights.array().max(least_energy * mean);
}

sync_peak repeat_search::fold(scratch& space) const
{
    float* sums = space.d_sums.data();
    const auto add_up = [&](index_t clock) {
        space.d_sums.setZero();
        for (index_t k = 0; k < d_repeats; ++k) {
            const float* powers = &space.d_powers(k, 0);
            const index_t late = wrap(drift(k, clock), d_period);
            volk_32f_x2_add_32f(sums, sums, powers + late, d_period - late);
            volk_32f_x2_add_32f(sums + d_period - late, sums + d_period - late, powers, late);
        }
        return simd::highest(sums, d_period);
    };
    sync_peak best;
    for (index_t clock = -clock_reach(); clock <= clock_reach(); ++clock) {
        if (const float highest = add_up(clock); highest > best.power) {
            const index_t place = std::find(sums, sums + d_period, highest) - sums;
            best.power = highest;
            best.starts.resize(d_repeats);
            for (index_t k = 0; k < d_repeats; ++k) {
                best.starts[k] = k * d_period + place + drift(k, clock);
            }
        }
    }
    return best;
}

std::vector<sync_peak> repeat_search::operator()(const Eigen::Ref<const complexes>& x,
                                                 scratch& space) const
{
    prepare(x, space);
    std::vector<sync_peak> peaks;
    std::complex<float>* product = space.d_backward.bins().data();
    for (std::size_t i = 0; i < d_patterns.size(); ++i) {
        const std::complex<float>* pattern = d_patterns[i].data();
        for (index_t half_bins = -d_reach * d_step; half_bins <= d_reach * d_step;
             half_bins += d_step) {
            const index_t odd = wrap(half_bins, 2);
            const index_t shift = wrap((half_bins - odd) / 2, d_period);
            const index_t rest = d_period - shift;
            double noise = 0;
            for (index_t k = 0; k < d_repeats; ++k) {
                const std::complex<float>* bins =
                    space.d_forward.outputs().row(odd * d_repeats + k);
                volk_32fc_x2_multiply_32fc(product, bins + shift, pattern, rest);
                volk_32fc_x2_multiply_32fc(product + rest, bins, pattern + rest, shift);
                space.d_backward.execute();
                float* powers = &space.d_powers(k, 0);
                volk_32fc_magnitude_squared_32f(powers, space.d_backward.iq_samples().data(),
                                                d_period);
                const auto [even, uneven] = simd::totals_of(powers, d_period).even_and_odd;
                noise += (even + uneven) / static_cast<double>(d_repeats * d_period);
                volk_32f_x2_multiply_32f(powers, powers, &space.d_weights(k, 0), d_period);
            }
            sync_peak& peak = peaks.emplace_back(fold(space));
            peak.waveform = d_first + i;
            peak.offset = half_bins / (2.0 * d_period);
            peak.power /= std::max(noise, least_double);
        }
    }
    return peaks;
}

} // namespace gr::kernelsense
