#include "base/require.h"

#include <gnuradio/kernelsense/survey.h>

namespace gr::kernelsense {

std::size_t sweep_settings::window_size() const
{
    // Twice a sensor's, since a survey gives up some sensitivity to ignore the site's colour.
    constexpr double usual_seconds = 8e-3;
    return window > 0 ? window : std::llround(usual_seconds * sample_rate);
}

void sweep_settings::validate() const
{
    constexpr std::size_t most_windows = 100'000;
    constexpr double most_patience = 600;
    require_sample_rate(sample_rate);
    sensing_settings each_stop;
    each_stop.sample_rate = sample_rate;
    each_stop.window = std::max<std::size_t>(1, window_size());
    each_stop.settle = settle;
    each_stop.validate();
    require(windows >= 1 && windows <= most_windows, "windows must be from 1 to {}, not {}",
            most_windows, windows);
    require(patience > 0 && patience <= most_patience,
            "patience must be from 0 to {} s, not {}", most_patience, patience);
}

std::vector<tuning> plan_tunings(const std::vector<channel>& channels, double sample_rate)
{
    constexpr double usable_share = 0.4; // each way; beyond it, a radio's filter rolls off
    // A radio that is off tune sees a neighbour's skirt inside the channel's edges.
    constexpr double tuning_error = 100e-6;
    constexpr double skirt_share = 0.002;
    constexpr double most_guard_share = 0.1;
    constexpr double highest_frequency = 1e12;
    constexpr int most_stops = 2000;
    require_sample_rate(sample_rate);
    const double reach = usable_share * sample_rate;
    std::vector<tuning> stops;
    for (std::size_t i = 0; i < channels.size(); ++i) {
        const channel& c = channels[i];
        require(c.width > 0 && c.frequency > c.width / 2 && c.frequency < highest_frequency,
                "channel {} needs a positive width and frequency, not {} and {}", c.name,
                c.width, c.frequency);
        const double guard = std::min(tuning_error * c.frequency + skirt_share * c.width,
                                      most_guard_share * c.width);
        const double edge = c.frequency - c.width / 2;
        const double first = std::min(reach, c.width - guard);
        require(first > guard, "{:.10g} S/s is too slow to survey channel {}", sample_rate,
                c.name);
        stops.push_back({ i, edge, guard, first });
        // Later stops look at both sides of DC, whose bin is left out anyway.
        const double rest = c.width - guard - first;
        const double count = std::ceil(rest / (2 * reach));
        require(stops.size() + count <= most_stops,
                "a sweep makes at most {} stops: survey fewer channels, or sample faster",
                most_stops);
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

} // namespace gr::kernelsense
