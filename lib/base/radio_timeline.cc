#include "base/require.h"

#include <gnuradio/kernelsense/radio_timeline.h>

#include <algorithm>
#include <cmath>

namespace gr::kernelsense {

namespace {

constexpr double rate_rounding = 2e-4;   // of a rate, by a radio's clock dividers
constexpr double tuning_rounding = 1e-3; // of the rate, between a request and the radio's tag
constexpr double tag_rounding = 1e-3;    // Hz between two of the radio's own tags
constexpr double time_rounding = 0.75;   // samples: less than one cannot have been dropped
constexpr double most_missing = 1e15;    // samples: more is a clock being set

} // namespace

bool same_rate(double a, double b) { return std::abs(a - b) <= rate_rounding * std::max(a, b); }

bool same_tuning(double actual, double requested, double sample_rate)
{
    return std::abs(actual - requested) <= tuning_rounding * sample_rate;
}

radio_timeline::radio_timeline(double sample_rate, std::optional<double> frequency,
                               double settle)
    : d_sample_rate(sample_rate), d_settle(settle), d_stretches(1)
{
    expect(sample_rate, settle);
    d_stretches[0].frequency = frequency;
}

void radio_timeline::expect(double sample_rate, double settle)
{
    require_sample_rate(sample_rate);
    require_settle(settle);
    d_sample_rate = sample_rate;
    d_settle = settle;
}

void radio_timeline::mark(const radio_mark& m)
{
    const stretch before = d_stretches.back();
    const double old_rate = before.rate.value_or(d_sample_rate);
    stretch next = before;
    next.start = std::max(m.index, before.start);
    next.time.fraction += static_cast<double>(next.start - before.start) / old_rate;
    next.broken_by = next.start == before.start ? before.broken_by : cause::none;
    d_gap_before_any_time |= m.gap && !before.radio_time;
    d_gap_awaits_time = !m.time && (m.gap || d_gap_awaits_time);

    if (m.time) {
        const auto whole = static_cast<std::int64_t>(m.time->seconds - next.time.seconds);
        const double missing =
            (static_cast<double>(whole) + m.time->fraction - next.time.fraction) * old_rate;
        if (before.radio_time && !(std::abs(missing) < time_rounding)) {
            next.broken_by = missing > 0 ? cause::overflow : cause::time_jump;
            d_samples_lost += missing > 0 && missing < most_missing ? std::llround(missing) : 0;
        }
        next.time = *m.time;
        next.radio_time = true;
    }
    if (m.gap) {
        next.broken_by = cause::gap;
    }
    const auto unsettle = [&](cause why) {
        next.broken_by = why;
        next.settled_at = next.start + std::llround(d_settle * old_rate);
    };
    if (m.frequency) {
        // Radios round what they are asked for, so only their own word counts as a tuning.
        const auto is_same = [&](double tuning) {
            return before.radio_frequency ? std::abs(*m.frequency - tuning) <= tag_rounding
                                          : same_tuning(*m.frequency, tuning, d_sample_rate);
        };
        if (next.start > 0 && before.frequency && !is_same(*before.frequency)) {
            unsettle(cause::retune);
        }
        next.frequency = m.frequency;
        next.radio_frequency = true;
    }
    if (m.rate && std::isfinite(*m.rate) && *m.rate > 0) {
        if (next.start > 0 && !same_rate(*m.rate, old_rate)) {
            unsettle(cause::rate_change);
        }
        next.rate = m.rate;
    }
    if (next.start == before.start) {
        d_stretches.pop_back();
    }
    d_stretches.push_back(next);
}

const radio_timeline::stretch& radio_timeline::at(std::uint64_t index) const
{
    const auto after =
        std::upper_bound(d_stretches.begin() + 1, d_stretches.end(), index,
                         [](std::uint64_t i, const stretch& s) { return i < s.start; });
    return *(after - 1);
}

reason radio_timeline::fault(std::uint64_t start, std::uint64_t end) const
{
    const stretch& first = at(start);
    if (first.rate && !same_rate(*first.rate, d_sample_rate)) {
        return { cause::rate_change, fmt::format("the radio runs at {:.10g} S/s, not {:.10g}",
                                                 *first.rate, d_sample_rate) };
    }
    for (auto s =
             std::upper_bound(d_stretches.begin(), d_stretches.end(), start,
                              [](std::uint64_t i, const stretch& t) { return i < t.start; });
         s != d_stretches.end() && s->start < end; ++s) {
        if (s->broken_by != cause::none) {
            return s->broken_by;
        }
    }
    return start < first.settled_at ? cause::settling : cause::none;
}

std::vector<std::uint64_t> radio_timeline::unbroken_stretches(std::uint64_t start,
                                                              std::uint64_t end) const
{
    std::vector<std::uint64_t> starts{ start };
    for (const stretch& s : d_stretches) {
        if (s.start > start && s.start < end && s.broken_by != cause::none) {
            starts.push_back(s.start);
        }
    }
    return starts;
}

double radio_timeline::time_at(std::uint64_t index) const
{
    const stretch& s = at(index);
    const auto elapsed = static_cast<double>(static_cast<std::int64_t>(index - s.start));
    return static_cast<double>(s.time.seconds) +
           (s.time.fraction + elapsed / s.rate.value_or(d_sample_rate));
}

std::optional<double> radio_timeline::frequency_at(std::uint64_t index) const
{
    return at(index).frequency;
}

std::optional<std::uint64_t> radio_timeline::samples_lost() const
{
    const bool is_known =
        d_stretches.back().radio_time && !d_gap_awaits_time && !d_gap_before_any_time;
    return is_known ? std::optional(d_samples_lost) : std::nullopt;
}

void radio_timeline::forget_before(std::uint64_t index)
{
    while (d_stretches.size() > 1 && d_stretches[1].start <= index) {
        d_stretches.pop_front();
    }
}

} // namespace gr::kernelsense
