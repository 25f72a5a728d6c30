#include "base/dense.h"
#include "sensing/detection.h"
#include "stats/laws.h"

#include <gnuradio/kernelsense/survey.h>

#include <array>

namespace gr::kernelsense {
namespace {

//! A channel's first template must be in view. Later ones are given up if they are not, and
//! their transmitters are then `other`.
sensor_setup sensor_for(std::vector<signal_template> sought, const noise_source& noise,
                        const sensing_settings& settings)
{
    if (sought.size() > 1) {
        sought.erase(std::remove_if(sought.begin() + 1, sought.end(),
                                    [&](const signal_template& t) {
                                        return !t.frequency_agile && !can_show(t, settings);
                                    }),
                     sought.end());
    }
    return { std::move(sought), noise, settings, true };
}

} // namespace

band_judge::band_judge(const std::vector<channel>& channels, const sweep_settings& settings,
                       const noise_lookup& noise)
    : d_tunings(plan_tunings(channels, settings.sample_rate)), d_sensors(d_tunings.size()),
      d_refusals(d_tunings.size(), cause::no_noise_recorded)
{
    constexpr double least_pfa = 1e-9; // leaves room to share it between a channel's stops
    require(settings.pfa >= least_pfa && settings.pfa < 1,
            "pfa must be at least {} and under 1, not {}", least_pfa, settings.pfa);
    for (const channel& c : channels) {
        d_widths.push_back(c.width);
    }
    for (std::size_t i = 0; i < d_tunings.size(); ++i) {
        const tuning& stop = d_tunings[i];
        const channel& c = channels[stop.channel];
        const bool at_edge = i == 0 || d_tunings[i - 1].channel != stop.channel;
        std::vector<signal_template> sought;
        std::ranges::copy_if(c.templates, std::back_inserter(sought),
                             [&](const auto& t) { return at_edge || t.frequency_agile; });

        sensing_settings s;
        s.sample_rate = settings.sample_rate;
        s.window = settings.window_size();
        s.pfa =
            any_of(settings.pfa, 1.0 / std::ranges::count_if(d_tunings, [&](const tuning& t) {
                                     return t.channel == stop.channel;
                                 }));
        s.center_frequency = stop.frequency;
        s.channel_offset = c.frequency - stop.frequency;
        s.band = { stop.low, stop.high };
        s.site_noise = true;
        s.seed = settings.seed;
        s.calibration_effort = effort_for_one_of_many;
        const std::optional<noise_source> recorded = noise(i);
        try {
            if (recorded) {
                d_sensors[i].emplace(sensor_for(sought, *recorded, s)).forget_noise();
            }
        } catch (const std::invalid_argument& error) {
            d_refusals[i] = { cause::calibration_refused, error.what() };
        }
    }
    require(std::ranges::any_of(d_sensors, [](const auto& s) { return s.has_value(); }),
            "no channel can be judged: {}",
            d_refusals.empty() ? "the plan is empty" : name_of(d_refusals[0]));
}

decision band_judge::judge(std::size_t stop, sample_view window)
{
    decision d;
    d.reason = d_refusals[stop];
    if (auto& sensor = d_sensors[stop]) {
        d = sensor->judge(window);
    }
    d.snr_db += decibels((d_tunings[stop].high - d_tunings[stop].low) /
                         d_widths[d_tunings[stop].channel]);
    return d;
}

decision band_judge::combine(const std::vector<decision>& stops)
{
    const auto weight = [](const decision& d) {
        constexpr std::array weakest_first{ state::absent, state::invalid, state::other,
                                            state::present };
        constexpr double beyond_doubt = 1e-30; // between two such stops, the first wins
        return std::pair(std::ranges::find(weakest_first, d.verdict) - weakest_first.begin(),
                         std::isnan(d.p_value) ? -INFINITY
                                               : -std::max(d.p_value, beyond_doubt));
    };
    decision d = *std::ranges::max_element(
        stops, [&](const auto& a, const auto& b) { return weight(a) < weight(b); });
    d.p_value = any_of(d.p_value, stops.size());
    return d;
}

double band_judge::sensitivity_db(std::size_t channel, bool faded) const
{
    require(channel < d_widths.size(), "there is no channel {}", channel);
    const auto stop =
        std::ranges::find_if(d_tunings, [&](const tuning& t) { return t.channel == channel; });
    const auto& sensor = d_sensors[stop - d_tunings.begin()];
    return sensor ? sensor->sensitivity_db(faded) +
                        decibels((stop->high - stop->low) / d_widths[channel])
                  : NAN;
}

} // namespace gr::kernelsense
