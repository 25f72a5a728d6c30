// Finds a cyclic prefix or a repeated preamble in a recording.
#include "dsp/sample_sums.h"
#include "evidence/lags/lag_detector.h"
#include "evidence/self_likeness.h"

namespace gr::kernelsense {
namespace {

constexpr index_t most_samples = 1 << 19;

//! Where the parabola through a peak and its two neighbours is highest, from that peak.
double vertex(double before, double peak, double after)
{
    return (before - after) / (2 * (before - 2 * peak + after) - least_double);
}

//! The period, a little longer than the lag, at which lag products vary most in so many lags.
double likeliest_period(const lag_sums& sums, index_t lag, index_t lags_at_once)
{
    constexpr index_t steps = 4; // in a lag
    constexpr index_t padding = 4;
    constexpr double shortest = 1.005; // times the lag, for a guard of 1/128
    constexpr double longest = 1.4;
    const double step = 1.0 * lag / steps;
    const auto all = static_cast<index_t>(sums.samples() / step);
    const index_t count = std::min(all, steps * lags_at_once);
    const index_t size = fast_size_below(padding * count);
    fourier forward(size, true);
    floats powers = floats::Zero(size);
    for (index_t first = 0; first + count <= all; first += count / 2) {
        auto cells = forward.iq_samples().head(count);
        for (index_t i = 0; i < count; ++i) {
            cells[i] = sums.until((first + i + 1) * step) - sums.until((first + i) * step);
        }
        cells -= cells.mean();
        forward.execute();
        powers += forward.bins().abs2();
    }
    const floats both = powers.tail(size - 1) + powers.tail(size - 1).reverse(); // from bin 1
    const auto low = static_cast<index_t>(size / (steps * longest));
    index_t top = 0;
    both.segment(low, static_cast<index_t>(size / (steps * shortest)) - low).maxCoeff(&top);
    top += low;
    return step * size /
           (1 + top + std::clamp(vertex(both[top - 1], both[top], both[top + 1]), -0.5, 0.5));
}

//! A voice's pitch has a prefix's pattern now and then. A transmitter has it whenever it is on.
bool shows_in_most_windows(const lag_patterns& sought, const gated_recording& recording,
                           double sample_rate)
{
    constexpr std::size_t most_windows = 8;
    constexpr double least_power = 0.3; // of that while it is on
    const sample_view all = recording.busiest(most_samples);
    const std::size_t size =
        std::min(all.size, std::max(sensing_settings{ sample_rate }.window_size(),
                                    static_cast<std::size_t>(sought.window * sample_rate)));
    int balance = 0;
    for (std::size_t start = 0; start + size <= all.size;
         start += std::max(size, all.size / most_windows)) {
        if (mean_power(all.slice(start, size)) > least_power * recording.power) {
            const measured_stretch window(all.slice(start, size), sample_rate);
            const lag_detector test(sought, window.layout());
            const bool shows =
                window.measured().fault == cause::none && test.has_trials() &&
                test.measure(window.measured()).neg_log_p > -std::log(default_pfa);
            balance += shows ? 1 : -1;
        }
    }
    return balance >= 0;
}

struct candidate {
    lag_patterns sought;
    double neg_log_p = 0;
    double correlation = 0;
};

} // namespace

feature_ptr lag_feature::learn(const gated_recording& recording, const template_header& header,
                               const learning_settings& settings)
{
    constexpr double longest_lag = 5e-3; // s: what repeats more slowly is usually the message
    constexpr index_t least_periods = 8;
    constexpr index_t packet_periods = 30;
    constexpr double beyond_doubt = 30;
    constexpr double least_correlation = 0.3; // a prefix is a copy, even at 0 dB
    constexpr double periods_in_window = 8;
    constexpr index_t shortest_lag = 16; // a filter or an echo makes shorter ones
    if (settings.how != method::spectral) {
        return nullptr;
    }
    const measured_stretch busiest(recording.busiest(most_samples), header.sample_rate);
    const measurement& m = busiest.measured();
    // A whole fraction of the recording's rate keeps the lags of most signals whole.
    const double rate = header.sample_rate /
                        std::max(1.0, std::floor(header.sample_rate / (2 * recording.width)));
    const waveform_band band{ recording.center, std::min(rate, recording.width), rate };
    const index_t samples = baseband::size_of(busiest.layout(), band);
    if (m.fault != cause::none || samples < static_cast<index_t>(least_samples)) {
        return nullptr;
    }
    baseband extract(busiest.layout(), band, true);
    const Eigen::Map<const complexes> x = extract(m, 0);

    constexpr double plain_copy = 0.7;
    candidate closest;
    for (const double lag : self_likeness(x).single_peaks(
             shortest_lag,
             std::min(samples / least_periods, std::lround(longest_lag * rate) + 1))) {
        constexpr double as_good_as_whole = 0.12;
        const bool is_whole = std::abs(lag - std::round(lag)) < as_good_as_whole;
        const auto whole_lag =
            static_cast<index_t>(is_whole ? std::round(lag) : std::ceil(lag));
        const double scale = is_whole ? 1 : whole_lag / lag;
        lag_sums sums;
        sums.assign(x, std::lround(lag), std::max<index_t>(1, whole_lag / 64));
        candidate best;
        for (const index_t at_once : { samples, packet_periods }) {
            const double period = scale * likeliest_period(sums, std::lround(lag), at_once);
            const double length = std::max(1.0, period - whole_lag);
            const double seconds = period / (scale * rate);
            const bool is_packets = at_once == packet_periods;
            // A period is known to a part of a guard, over the stretch that it was measured on.
            const double doubt = 0.2 * length / (is_packets ? at_once * period : samples);
            lag_patterns sought{ { band.center, band.width, rate * scale },
                                 { { "cyclic prefix", whole_lag, period, length } },
                                 std::min(usual_clock_error + doubt, worst_clock_error),
                                 is_packets ? packet_periods * seconds : 0,
                                 periods_in_window * seconds };
            const lag_detector test(sought, busiest.layout());
            if (!test.has_trials()) {
                continue;
            }
            const lag_detector::sighting seen = test.measure(m);
            // A steady symbol clock is the better model whenever it explains as much.
            constexpr double preference = 2;
            sought.patterns[0].correlation = std::min(1.0, seen.correlation);
            if (seen.correlation > least_correlation &&
                seen.neg_log_p > std::max(beyond_doubt, preference * best.neg_log_p)) {
                best = { sought, seen.neg_log_p, seen.correlation };
            }
        }
        closest = best.correlation > closest.correlation ? best : closest;
        if (closest.correlation > plain_copy) {
            break;
        }
    }
    return closest.correlation > 0 &&
                   shows_in_most_windows(closest.sought, recording, header.sample_rate)
               ? std::make_shared<lag_feature>(closest.sought)
               : nullptr;
}

} // namespace gr::kernelsense
