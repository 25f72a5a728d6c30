#include "events/event_test.h"

#include "base/require.h"

#include <utility>

namespace gr::kernelsense {
namespace {

constexpr int usual_confirm = 3; // windows, where there is no p-value to go by

//! The logarithm of k p^(k - 1), whose mean is one in noise. So a sum of them reaches h less
//! than once in exp(h) windows. A small k loses little of an overwhelming window's evidence.
double evidence_in(double p)
{
    constexpr double k = 0.15;
    return std::log(k) + (k - 1) * std::log(p);
}

bool follows(const decision& d, const decision& earlier)
{
    return earlier.start + earlier.length == d.start;
}

//! A window that the transmitter fills says more of it than one that it only grazes.
bool is_better(const decision& a, const decision& b)
{
    const auto rank = [](const decision& d) {
        constexpr double filled = 0.9;
        const double share = 1 - (d.lead + d.trail) / std::max<double>(1, d.length);
        return std::tuple(d.confirmed, std::min(share, filled),
                          std::isnan(d.snr_db) ? -INFINITY : d.snr_db, -d.p_value);
    };
    return rank(a) > rank(b);
}

} // namespace

event_test::event_test(double false_alarms_per_hour, std::optional<int> confirm)
    : d_false_alarms_per_hour(false_alarms_per_hour), d_confirm(confirm)
{
    require_false_alarms(false_alarms_per_hour);
    require(confirm.value_or(1) >= 1, "confirm must be at least 1, not {}",
            confirm.value_or(1));
}

double event_test::threshold(const decision& d) const
{
    constexpr double usual_window = 4e-3; // s
    const double windows = 3600 / (d.duration > 0 ? d.duration : usual_window);
    return std::max(1.0, std::log(windows / d_false_alarms_per_hour));
}

void event_test::note_present(const decision& d)
{
    if (!d_best || is_better(d, *d_best)) {
        d_best = d;
    }
}

decision event_test::event_at(decision window, std::uint64_t start) const
{
    if (window.duration > 0 && window.length > 0) {
        window.time +=
            static_cast<std::int64_t>(start - window.start) * window.duration / window.length;
    }
    window.start = start;
    window.lead = window.trail = 0;
    const decision& best = d_best.value_or(window);
    window.match = best.match;
    window.detail = best.detail;
    window.confirmed = best.confirmed;
    window.snr_db = best.snr_db;
    window.offset = best.offset;
    window.carrier = best.carrier;
    window.bandwidth = best.bandwidth;
    return window;
}

std::optional<decision> event_test::while_off(const decision& d)
{
    const bool is_present = d.verdict == state::present;
    // Evidence is counted as a share of the threshold.
    if (d_confirm || !(d.p_value >= 0)) {
        d_evidence = is_present ? d_evidence + 1.0 / d_confirm.value_or(usual_confirm) : 0;
    } else {
        // However low its p-value, a stranger is no evidence for this transmitter.
        const double p = d.verdict == state::other ? 1 : std::max(d.p_value, 1e-300);
        d_evidence = std::max(0.0, d_evidence + evidence_in(p) / threshold(d));
    }
    if (d_evidence == 0) {
        d_first.reset();
        d_best.reset();
    } else if (is_present) {
        if (!d_first) {
            // A window that the transmitter only grazes is often not recognised.
            const bool began_earlier = d.lead == 0 && d_previous.verdict == state::other &&
                                       d_previous.lead > 0 && follows(d, d_previous);
            d_edge = began_earlier ? d_previous.start + d_previous.lead : d.start + d.lead;
            d_first = d;
        }
        note_present(d);
    }
    constexpr double rounding = 1e-9;
    if (!d_first || d_evidence < 1 - rounding) {
        return {};
    }
    d_is_on = true;
    d_evidence = 0;
    return event_at(*std::exchange(d_first, std::nullopt), d_edge);
}

std::optional<decision> event_test::while_on(const decision& d)
{
    constexpr double suggestive = 0.05; // p-value: a faint transmitter often scores no better
    if (d.verdict != state::absent) {
        d_evidence = 0;
        d_first.reset();
        if (d.verdict == state::present) {
            note_present(d);
        }
        return {};
    }
    if (!d_first) {
        d_edge = d.start - (follows(d, d_previous) ? d_previous.trail : 0);
        d_first = d;
    }
    d_evidence += d_confirm || !(d.p_value < suggestive) ? 1 : 0;
    if (d_evidence < d_confirm.value_or(usual_confirm)) {
        return {};
    }
    decision event = event_at(*std::exchange(d_first, std::nullopt), d_edge);
    d_is_on = false;
    d_evidence = 0;
    d_best.reset();
    return event;
}

std::optional<decision> event_test::take(const decision& d)
{
    if (d.verdict == state::invalid) {
        return {};
    }
    std::optional<decision> event = d_is_on ? while_on(d) : while_off(d);
    d_previous = d;
    return event;
}

} // namespace gr::kernelsense
