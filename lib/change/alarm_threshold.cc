#include "change/alarm_threshold.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace gr::kernelsense {
namespace {
constexpr std::size_t most_peaks = 25;

//! Minus the log of the tail of a Gamma law with this skewness, at z deviations, to first
//! order.
double gamma_neg_log_p(double z, double skew)
{
    return (skew * z / 2 - std::log1p(skew * z / 2)) * 4 / (skew * skew);
}

double gamma_score(double neg_log_p, double skew)
{
    double z = std::sqrt(2 * neg_log_p) + neg_log_p * skew / 2;
    for (int newton = 0; newton < 6; ++newton) {
        z -= (gamma_neg_log_p(z, skew) - neg_log_p) * (1 + skew * z / 2) / z;
    }
    return z;
}

} // namespace

alarm_threshold::alarm_threshold(double memory, double steps_per_alarm)
    : d_memory(memory), d_steps_per_alarm(steps_per_alarm), d_threshold(INFINITY),
      d_ceiling(INFINITY)
{
}

void alarm_threshold::set_steps_per_alarm(double steps)
{
    d_steps_per_alarm = steps;
    update();
}

void alarm_threshold::observe(double value)
{
    d_block.sums[0] += 1;
    d_block.sums[1] += value;
    d_block.sums[2] += value * value;
    d_block.sums[3] += value * value * value;
    d_block.peak = std::max(d_block.peak, value);
    if (d_block.sums[0] < 2 * d_memory + 4) {
        return;
    }
    // A block waits for the next one to end, so that the onset of a change cannot lift the
    // threshold that is about to catch it.
    const block done = std::exchange(d_waiting, std::exchange(d_block, {}));
    if (done.sums[0] == 0) {
        return;
    }

    era& now = d_eras[0];
    now.sums += done.sums;
    const bool is_notable = now.peaks.size() < most_peaks || done.peak > now.peaks.back();
    if (is_notable) {
        now.peaks.insert(
            std::upper_bound(now.peaks.begin(), now.peaks.end(), done.peak, std::greater<>()),
            done.peak);
        now.peaks.resize(std::min(now.peaks.size(), most_peaks));
    }
    if (is_notable || now.sums[0] >= d_next_update) {
        update();
    }
    if (now.sums[0] > 8 * d_steps_per_alarm + 400 * d_memory) {
        d_eras[1] = std::exchange(now, {});
        d_next_update = 0;
    }
}

void alarm_threshold::update()
{
    const Eigen::Array4d sums = d_eras[0].sums + d_eras[1].sums;
    const double steps = sums[0];
    const double independent = steps / d_memory;
    d_next_update = d_eras[0].sums[0] + 0.05 * steps;
    std::vector<double> peaks(d_eras[0].peaks.size() + d_eras[1].peaks.size());
    std::merge(d_eras[0].peaks.begin(), d_eras[0].peaks.end(), d_eras[1].peaks.begin(),
               d_eras[1].peaks.end(), peaks.begin(), std::greater<>());
    if (independent < 8 || peaks.size() < 3) {
        return;
    }

    d_mean = sums[1] / steps;
    const double variance = sums[2] / steps - d_mean * d_mean;
    const double deviation = std::sqrt(std::max(variance, 1e-4)) * (1 + 2 / independent);
    const double third = sums[3] / steps - d_mean * (3 * variance + d_mean * d_mean);
    // The statistic is bounded, so its tail is lighter than its skewness suggests.
    const double skew = std::clamp(0.7 * third / std::pow(deviation, 3), 0.1, 2.0);
    const auto neg_log_p = [&](double peak) {
        return gamma_neg_log_p(std::max(0.0, peak - d_mean) / deviation, skew);
    };

    const auto count = std::clamp<std::size_t>(
        static_cast<std::size_t>(steps / (2 * d_memory + 4) / 3), 2, most_peaks - 1);
    const auto k = static_cast<double>(std::min(count, peaks.size() - 1));
    const double base = neg_log_p(peaks[static_cast<std::size_t>(k)]);
    double excess = 0;
    for (std::size_t i = 0; i < static_cast<std::size_t>(k); ++i) {
        excess += neg_log_p(peaks[i]) - base;
    }
    constexpr double prior_peaks = 8;
    const double slope =
        std::max((excess + prior_peaks) / (k + prior_peaks), excess / (k + std::sqrt(k)));

    // A short past cannot speak for an endless future. Aiming no further than this
    // risks one false alarm in a few hundred while the past grows.
    const double reach = std::log(std::min(d_steps_per_alarm, 2e4 * steps) * (k + 1) / steps);
    const double needed = std::max(
        0.1, base + slope * reach * (1 + std::max(reach, 0.0) / (2 * (k + prior_peaks))));
    const double unsure_deviation = 1 + std::min(needed, 8.0) / (2 * independent);
    // However little is known, what lies far beyond everything seen is a change.
    const double plain = std::max(10 * deviation, 2.5 * (peaks[0] - d_mean));
    d_threshold =
        d_mean + std::min(plain, deviation * gamma_score(needed * unsure_deviation, skew));
    d_ceiling =
        d_mean +
        std::min(plain, deviation * gamma_score(needed * unsure_deviation + 2 * slope, skew));
}

} // namespace gr::kernelsense
