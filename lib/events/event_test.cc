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
    d_last_present = d;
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
        d_first = d_first.value_or(d);
        note_present(d);
    }
    constexpr double rounding = 1e-9;
    if (!d_first || d_evidence < 1 - rounding) {
        return {};
    }
    d_is_on = true;
    d_evidence = 0;
    const decision first = *std::exchange(d_first, std::nullopt);
    return event_at(first, first.start + first.lead);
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
    d_first = d_first.value_or(d);
    d_evidence += d_confirm || !(d.p_value < suggestive) ? 1 : 0;
    if (d_evidence < d_confirm.value_or(usual_confirm)) {
        return {};
    }
    const decision first = *std::exchange(d_first, std::nullopt);
    const bool follows = d_last_present.start + d_last_present.length == first.start;
    const decision event = event_at(first, first.start - (follows ? d_last_present.trail : 0));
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
    return d_is_on ? while_on(d) : while_off(d);
}

} // namespace gr::kernelsense
