#include "noise/impulse_blanker.h"

#include "noise/measurement.h"

namespace gr::kernelsense {
namespace {

constexpr float impulsive = 3;       // times its surroundings: one Gaussian block in 10^8
constexpr float loud = 2;            // enough, once the noise is known to have impulses
constexpr index_t longest_burst = 6; // blocks; a longer one is a signal
constexpr index_t blocks_beside = 7; // blocks on each side

constexpr index_t lags = 3; // one alone is blind to a signal that is symmetric about fs / 4
using correlations = Eigen::Array<std::complex<double>, lags, 1>;

struct burst_spectrum {
    correlations correlation = correlations::Zero();
    double samples = 0; //!< how many carry its energy

    burst_spectrum(sample_view all, span blocks)
    {
        const auto width = static_cast<index_t>(all.width());
        const auto at = [&](index_t i) {
            return std::complex<double>(all.data[i * width], all.iq ? all.data[2 * i + 1] : 0);
        };
        const index_t first = blocks.first * blanker_block / width;
        double energy = 0;
        double squares = 0;
        for (index_t i = first; i < blocks.end * blanker_block / width; ++i) {
            energy += std::norm(at(i));
            squares += std::norm(at(i)) * std::norm(at(i));
            for (index_t lag = 1; lag <= std::min(lags, i - first); ++lag) {
                correlation[lag - 1] += at(i) * std::conj(at(i - lag));
            }
        }
        correlation /= std::max(energy, least_double);
        samples = energy * energy / std::max(squares, least_double);
    }
};

//! Whether a burst is unlike both white noise and the noise beside it, beyond chance.
bool has_own_spectrum(sample_view all, span burst, span beside)
{
    constexpr double by_chance = 10; // Gaussian noise scores 1.5, and this once in 10^4 bursts
    const burst_spectrum own(all, burst);
    const auto differs = [&](const correlations& from) {
        return own.samples * (own.correlation - from).abs2().sum() > by_chance;
    };
    return differs(correlations::Zero()) && differs(burst_spectrum(all, beside).correlation);
}

//! Blocks, without the faint ringing at its ends.
index_t length_of(const floats& energies)
{
    constexpr float ringing = 0.05F; // of its peak
    return (energies > ringing * energies.maxCoeff()).count();
}

struct impulse {
    span blocks;
    float level; //!< of the blocks around it
};

} // namespace

bool blank_impulses(sample_view background, Eigen::Map<floats> energies, float* samples)
{
    const index_t count = energies.size();
    if (count <= 2 * blocks_beside || energies.maxCoeff() <= impulsive * energies.mean()) {
        return false;
    }
    const auto usual = static_cast<float>(quantile(floats(energies), 0.5));
    const auto median_of = [&](span blocks) {
        return blocks.size() > 0
                   ? static_cast<float>(
                         quantile(floats(energies.segment(blocks.first, blocks.size())), 0.5))
                   : usual;
    };
    std::vector<impulse> impulses;
    for (const span run :
         runs_where(count, [&](index_t i) { return energies[i] > loud * usual; })) {
        const span before{ std::max<index_t>(0, run.first - blocks_beside), run.first };
        const span after{ run.end, std::min(count, run.end + blocks_beside) };
        if (length_of(energies.segment(run.first, run.size())) <= longest_burst && usual > 0 &&
            !has_own_spectrum(background, run, before.size() > after.size() ? before : after)) {
            impulses.push_back(
                { run, std::max({ usual, median_of(before), median_of(after) }) });
        }
    }

    bool found = false;
    for (const auto& [blocks, level] : impulses) {
        for (index_t i = blocks.first; i < blocks.end; ++i) {
            if (energies[i] > loud * level) {
                // The inverse of its power is the best weight for noise whose power varies.
                const float weight = level / energies[i];
                floats::Map(samples + i * blanker_block, blanker_block) -=
                    (1 - weight) *
                    array_of(background).segment(i * blanker_block, blanker_block);
                found = true;
                energies[i] *= weight * weight;
            }
        }
    }
    return found;
}

double unevenness_of(const Eigen::Map<floats>& energies)
{
    // Products of neighbours have none of the scatter that a square would add.
    constexpr double by_chance = 0.4; // over the root of the count: six deviations
    const index_t pairs = energies.size() - 1;
    const float mean = pairs > blocks_beside ? energies.mean() : 0;
    if (!(mean > 0)) {
        return 1;
    }
    const double ratio =
        ((energies.head(pairs) * (1 / mean) - 1) * (energies.tail(pairs) * (1 / mean) - 1))
            .mean();
    return ratio > by_chance / std::sqrt(pairs) ? 1 + ratio : 1;
}

} // namespace gr::kernelsense
