#include "scan/pulses.h"

#include "dsp/smoothing.h"
#include "scan/outline.h"

#include <volk/volk.h>

namespace gr::kernelsense {
namespace {

constexpr float edge_price = 7;         // nats
constexpr double off_share = 1e-3;      // of a strong signal: its ramps and ringing lie below
constexpr double strongest_design = 30; // so that a weak pulse is found beside a strong one

//! The likeliest runs of positive scores, by Viterbi's algorithm.
std::vector<span> likeliest_runs(const floats& scores, bool was_on, bool stays_on)
{
    // Only the lead of on over off matters. Once it is past the price of an edge, all paths
    // agree on the state, and an edge lies where the lead last left the other limit.
    std::vector<span> runs;
    bool is_on = was_on;
    float lead = is_on ? edge_price : -edge_price;
    index_t first = 0;
    index_t left_at = 0;
    for (index_t i = 0; i < scores.size(); ++i) {
        lead = std::clamp(lead + scores[i], -edge_price, edge_price);
        if (std::abs(lead) == edge_price) {
            if (is_on != (lead > 0)) {
                if (is_on && left_at > first) {
                    runs.push_back({ first, left_at });
                }
                first = left_at;
                is_on = !is_on;
            }
            left_at = i + 1;
        }
    }
    if (is_on && (stays_on || left_at > first)) {
        runs.push_back({ first, stays_on ? scores.size() : left_at });
    }
    return runs;
}

bool is_flat(const Eigen::Ref<const floats>& excesses, double worth)
{
    constexpr double most_ripple = 0.3; // variance over squared mean: keying gives about one
    const double level = excesses.mean();
    const double of_noise = 1 + 2 * level; // the variance, if the signal is flat
    const double variance =
        (excesses - static_cast<float>(level)).square().cast<double>().mean();
    return variance - of_noise * (1 + 6 / std::sqrt(worth * excesses.size())) <
           most_ripple * level * level;
}

} // namespace

std::vector<pulse> pulses_in(const channel& own, bool was_on, bool stays_on)
{
    constexpr double faintest = 0.02;
    constexpr float least_trust = 0.4F;
    // Where there are many samples, edges are placed to within a few.
    constexpr index_t many_samples = 1 << 14;
    constexpr index_t least_pooled_size = 256;
    const index_t pool =
        own.samples.size() > many_samples && own.size >= least_pooled_size ? 4 : 1;
    const index_t hop = own.size / 2 / pool;
    const double worth = pool * own.noise_bins / own.size; // independent values in a pool
    floats excesses(own.samples.size());
    volk_32fc_magnitude_squared_32f(excesses.data(), own.samples.data(), excesses.size());
    excesses = group_means(excesses, excesses.size() / pool);
    floats trusted(excesses.size());
    for (index_t i = 0; i < own.trust.size(); ++i) {
        const bool counts = own.trust[i] > least_trust;
        trusted.segment(i * hop, hop) = counts ? 1 : 0;
        auto part = excesses.segment(i * hop, hop);
        part = part * (counts ? 1 / own.trust[i] : 0) - (counts ? 1 : 0);
    }

    std::vector<pulse> pulses;
    double level = std::max<double>(faintest, excesses.sum() / (trusted.sum() + 1));
    for (int round = 0; round < 3; ++round) {
        const double off = std::max(1.0, off_share * level);
        const likelihood_ratio ratio(std::min(strongest_design, level / off));
        const floats scores = ((excesses + 1) * static_cast<float>(1 / off) -
                               static_cast<float>(1 + ratio.zero)) *
                              static_cast<float>(worth * ratio.slope) * trusted;
        std::vector<span> runs = likeliest_runs(scores, was_on, stays_on);
        if (runs.empty()) {
            runs = { best_run({ 0, scores.size() }, [&](index_t i) { return scores[i]; }) };
        }
        pulses.clear();
        double energy = 0;
        double on = 0;
        for (const span run : runs) {
            const double counted = trusted.segment(run.first, run.size()).sum();
            const double sum = excesses.segment(run.first, run.size()).sum();
            pulses.push_back(
                { { run.first * pool, run.end * pool },
                  std::max(faintest, sum / (counted + least_float)) * run.size() * pool,
                  scores.segment(run.first, run.size()).sum(),
                  counted < run.size() ||
                      is_flat(excesses.segment(run.first, run.size()), worth) });
            energy += pulses.back().energy;
            on += pulses.back().size();
        }
        // Short pulses are far stronger than the mean.
        if (std::exchange(level, energy / on) * 2 > level) {
            break;
        }
    }
    return pulses;
}

} // namespace gr::kernelsense
