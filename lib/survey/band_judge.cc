#include "base/dense.h"
#include "stats/laws.h"

#include <gnuradio/kernelsense/survey.h>

namespace gr::kernelsense {

std::size_t sweep_settings::window_size() const
{
    sensing_settings s;
    s.sample_rate = sample_rate;
    s.window = window;
    return s.window_size();
}

std::vector<tuning> plan_tunings(const std::vector<channel>& channels, double sample_rate)
{
    require_sample_rate(sample_rate);
    const double reach = 0.4 * sample_rate; // beyond it, a radio's filter rolls off and aliases
    std::vector<tuning> stops;
    for (std::size_t i = 0; i < channels.size(); ++i) {
        const channel& c = channels[i];
        require(c.width > 0 && c.frequency > c.width / 2 && c.frequency < 1e12,
                "channel {} needs a positive width and frequency, not {} and {}", c.name,
                c.width, c.frequency);
        // A radio that is off tune sees a neighbour's skirt inside the channel's edges.
        const double guard = std::min(100e-6 * c.frequency + 0.002 * c.width, c.width / 10);
        const double edge = c.frequency - c.width / 2;
        const double first = std::min(reach, c.width - guard);
        require(first > guard, "{:.10g} S/s is too slow to survey channel {}", sample_rate,
                c.name);
        stops.push_back({ i, edge, guard, first });
        // Later stops look at both sides of DC, whose bin is left out anyway.
        const double rest = c.width - guard - first;
        const double count = std::ceil(rest / (2 * reach));
        require(stops.size() + count <= 2000,
                "a sweep makes at most 2000 stops: survey fewer channels, or sample faster");
        const double part = std::max(rest / std::max(count, 1.0), reach / 2);
        for (int k = 0; k < count; ++k) {
            const double middle = edge + c.width - guard - (count - k - 0.5) * part;
            // One stop that fits to one side of DC is put there.
            stops.push_back(part <= reach - guard
                                ? tuning{ i, middle + part / 2 + guard, -part - guard, -guard }
                                : tuning{ i, middle, -part / 2, part / 2 });
        }
    }
    return stops;
}

band_judge::band_judge(const std::vector<channel>& channels, const sweep_settings& settings,
                       const noise_lookup& noise)
    : d_tunings(plan_tunings(channels, settings.sample_rate)), d_sensors(d_tunings.size()),
      d_refusals(d_tunings.size(), "no noise was recorded at this tuning")
{
    require(settings.pfa >= 1e-9 && settings.pfa < 1,
            "pfa must be at least 1e-9 and under 1, not {}", settings.pfa);
    for (const channel& c : channels) {
        d_widths.push_back(c.width);
    }
    for (std::size_t i = 0; i < d_tunings.size(); ++i) {
        const tuning& stop = d_tunings[i];
        const channel& c = channels[stop.channel];
        const bool at_edge = i == 0 || d_tunings[i - 1].channel != stop.channel;
        std::vector<signal_template> sought;
        std::copy_if(c.templates.begin(), c.templates.end(), std::back_inserter(sought),
                     [&](const auto& t) { return at_edge || t.shape.roams; });

        sensing_settings s;
        s.sample_rate = settings.sample_rate;
        s.window = settings.window;
        s.pfa = any_of(settings.pfa, 1.0 / std::count_if(d_tunings.begin(), d_tunings.end(),
                                                         [&](const tuning& t) {
                                                             return t.channel == stop.channel;
                                                         }));
        s.center_frequency = stop.frequency;
        s.channel_offset = c.frequency - stop.frequency;
        s.band = { stop.low, stop.high };
        s.site_noise = true;
        s.calibration_effort = 0.15;
        const std::optional<noise_source> recorded = noise(i);
        try {
            if (recorded) {
                d_sensors[i].emplace(sought, *recorded, s, true).forget_noise();
            }
        } catch (const std::invalid_argument& error) {
            d_refusals[i] = error.what();
        }
    }
    require(std::any_of(d_sensors.begin(), d_sensors.end(),
                        [](const auto& s) { return s.has_value(); }),
            "no channel can be judged: {}",
            d_refusals.empty() ? "the plan is empty" : d_refusals[0]);
}

decision band_judge::judge(std::size_t stop, sample_view window)
{
    decision d;
    d.reason = d_refusals[stop];
    if (auto& sensor = d_sensors[stop]) {
        d = sensor->judge(window);
    }
    d.snr_db += 10 * std::log10((d_tunings[stop].high - d_tunings[stop].low) /
                                d_widths[d_tunings[stop].channel]);
    return d;
}

decision band_judge::combine(const std::vector<decision>& stops)
{
    const auto weight = [](const decision& d) {
        constexpr int by_state[] = { 0, 3, 2, 1 }; // absent, present, other, invalid
        return std::pair(by_state[static_cast<int>(d.verdict)],
                         d.p_value > 0 ? -std::max(d.p_value, 1e-30)
                                       : (d.p_value == 0 ? -1e-30 : -2));
    };
    decision d =
        *std::max_element(stops.begin(), stops.end(),
                          [&](const auto& a, const auto& b) { return weight(a) < weight(b); });
    d.p_value = any_of(d.p_value, stops.size());
    return d;
}

double band_judge::sensitivity_db(std::size_t channel, bool faded)
{
    require(channel < d_widths.size(), "there is no channel {}", channel);
    const auto stop = std::find_if(d_tunings.begin(), d_tunings.end(),
                                   [&](const tuning& t) { return t.channel == channel; });
    auto& sensor = d_sensors[stop - d_tunings.begin()];
    return sensor ? sensor->sensitivity_db(faded) +
                        10 * std::log10((stop->high - stop->low) / d_widths[channel])
                  : NAN;
}

} // namespace gr::kernelsense
