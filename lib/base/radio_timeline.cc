#include "base/require.h"

#include <gnuradio/kernelsense/radio_timeline.h>

#include <algorithm>
#include <cmath>

namespace gr::kernelsense {

bool same_rate(double a, double b) { return std::abs(a - b) <= 2e-4 * std::max(a, b); }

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
    next.cause = next.start == before.start ? before.cause : nullptr;

    if (m.time) {
        const auto whole = static_cast<std::int64_t>(m.time->seconds - next.time.seconds);
        const double missing =
            (static_cast<double>(whole) + m.time->fraction - next.time.fraction) * old_rate;
        if (before.radio_time && !(std::abs(missing) < 0.75)) {
            next.cause = missing > 0 ? "overflow" : "time jump";
            d_samples_lost += missing > 0 && missing < 1e15 ? std::llround(missing) : 0;
        }
        next.time = *m.time;
        next.radio_time = true;
    }
    if (m.gap) {
        next.cause = "gap";
    }
    const auto unsettle = [&](const char* cause) {
        next.cause = cause;
        next.settled_at = next.start + std::llround(d_settle * old_rate);
    };
    if (m.frequency) {
        // Radios round what they are asked for, so only their own word counts as a tuning.
        const double tolerance = before.radio_frequency ? 1e-3 : 1e-3 * d_sample_rate;
        if (next.start > 0 && before.frequency &&
            !(std::abs(*m.frequency - *before.frequency) <= tolerance)) {
            unsettle("retune");
        }
        next.frequency = m.frequency;
        next.radio_frequency = true;
    }
    if (m.rate && std::isfinite(*m.rate) && *m.rate > 0) {
        if (next.start > 0 && !same_rate(*m.rate, old_rate)) {
            unsettle("rate change");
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

std::string radio_timeline::fault(std::uint64_t start, std::uint64_t end) const
{
    const stretch& first = at(start);
    if (first.rate && !same_rate(*first.rate, d_sample_rate)) {
        return fmt::format("rate change: the radio runs at {:.10g} S/s, not {:.10g}",
                           *first.rate, d_sample_rate);
    }
    for (auto s =
             std::upper_bound(d_stretches.begin(), d_stretches.end(), start,
                              [](std::uint64_t i, const stretch&t) { return i < t.start; });
         s != d_stretches.end() && s->start < end; ++s) {
        if (s->cause != nullptr) {
            return s->cause;
        }
    }
    return start < first.settled_at ? "settling" : "";
}

std::vector<std::uint64_t> radio_timeline::unbroken_stretches(std::uint64_t start,
                                                              std::uint64_t end) const
{
    std::vector<std::uint64_t> starts{ start };
    for (const stretch& s : d_stretches) {
        if (s.start > start && s.start < end && s.cause != nullptr) {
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

void radio_timeline::forget_before(std::uint64_t index)
{
    while (d_stretches.size() > 1 && d_stretches[1].start <= index) {
        d_stretches.pop_front();
    }
}

} // namespace gr::kernelsense
