#include "survey/decision_pool.h"

#include "base/dense.h"
#include "stats/laws.h"

#include <algorithm>

namespace gr::kernelsense {

constexpr double channel_raster = 1e3;   // Hz: radios round one tuning differently
constexpr double restart_patiences = 5;  // of silence, which no delay on a network explains
constexpr double longest_duration = 1e9; // s: more is a damaged message
constexpr int most_sensors = 256;        // each is a port of the block

decision_pool::decision_pool(int sensors, double pfa, double patience, double slot)
    : d_pfa(pfa), d_patience(patience), d_slot(slot)
{
    require(sensors >= 1 && sensors <= most_sensors, "sensors must be from 1 to {}, not {}",
            most_sensors, sensors);
    require_probability(pfa);
    require(patience > 0 && patience <= 3600 && slot >= 0 && std::isfinite(slot),
            "patience must be from 0 to 3600 s, and slot 0 or more");
    d_sensors.resize(sensors);
}

bool decision_pool::add(int sensor, const decision& d, double now)
{
    if (!std::isfinite(d.time) || !(d.duration > 0 && d.duration < longest_duration)) {
        return false;
    }
    for (progress& p : d_sensors) {
        p.heard = std::isnan(p.heard) ? now : p.heard;
    }
    d_slot = d_slot > 0 ? d_slot : d.duration;
    // A window belongs to the slot that holds its middle.
    const double middle = d.time + d.duration / 2;
    const key place{ std::floor(middle / d_slot), std::isfinite(d.frequency)
                                                      ? std::round(d.frequency / channel_raster)
                                                      : 0 };
    d_sensors[sensor] = { now, std::floor((middle + d.duration) / d_slot) };
    // When nothing has been on time for a while, the sensors have started their clocks again.
    if (d_open.empty() && now - d_last_given > restart_patiences * d_patience) {
        d_given.clear();
    }
    const auto given = d_given.find(place.second);
    if (given != d_given.end() && place.first <= given->second) {
        return false;
    }

    slot& s = d_open.try_emplace(place, slot{ now, {}, {} }).first->second;
    s.decisions.push_back(d);
    if (d.verdict != state::invalid) {
        s.judging.insert(sensor);
    }
    return true;
}

std::vector<decision_pool::fused> decision_pool::take_ready(double now)
{
    std::vector<fused> ready;
    for (auto first = d_open.begin(); first != d_open.end(); first = d_open.erase(first)) {
        const auto awaited = [&](const progress& p) {
            return p.reached <= first->first.first && now - p.heard < d_patience;
        };
        if (now - first->second.opened < d_patience + d_slot &&
            std::ranges::any_of(d_sensors, awaited)) {
            break;
        }
        ready.push_back(combine(first->second));
        d_given[first->first.second] = first->first.first;
        d_last_given = now;
    }
    return ready;
}

void decision_pool::forget_clocks()
{
    d_given.clear();
    d_sensors.assign(d_sensors.size(), {});
}

decision_pool::fused decision_pool::combine(const slot& s) const
{
    // A sensor that saw something else cannot speak for the template, but rules out `absent`.
    const auto counts = [](const decision& d) {
        return (d.verdict == state::present || d.verdict == state::absent) && d.p_value >= 0;
    };
    const auto rank = [&](const decision& d) {
        return std::tuple(!counts(d), d.verdict != state::other, counts(d) ? d.p_value : 0);
    };
    decision result = *std::ranges::min_element(
        s.decisions, [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
    double neg_log_p = 0;
    double count = 0;
    for (const decision& d : s.decisions) {
        neg_log_p -= counts(d) ? std::log(std::clamp(d.p_value, least_double, 1.0)) : 0;
        count += counts(d) ? 1 : 0;
    }
    if (count > 0) {
        result.statistic = 2 * neg_log_p;
        result.threshold = 2 * gamma_tail_point(count, d_pfa);
        result.p_value = gamma_tail(count, neg_log_p);
        const auto other = std::ranges::find_if(
            s.decisions, [](const decision& d) { return d.verdict == state::other; });
        result.verdict = result.p_value < d_pfa
                             ? state::present
                             : (other != s.decisions.end() ? state::other : state::absent);
        result.reason = result.verdict == state::other ? other->reason : reason();
    } else if (result.verdict != state::other) {
        result.verdict = state::invalid;
    }
    if (result.verdict != state::present) {
        result.match.clear();
        result.snr_db = result.offset = NAN;
    }
    return { result, s.judging.size() };
}

} // namespace gr::kernelsense
