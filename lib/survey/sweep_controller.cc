#include "survey/sweep_controller.h"

#include "base/require.h"

#include <utility>

namespace gr::kernelsense {

sweep_controller::sweep_controller(const std::vector<channel>& channels,
                                   const sweep_settings& settings,
                                   const band_judge::noise_lookup& noise, outputs to)
    : d_settings(settings), d_to(std::move(to)),
      d_stops(plan_tunings(channels, settings.sample_rate)), d_window(settings.window_size()),
      d_timeline(settings.sample_rate, {}, 0)
{
    require(!channels.empty(), "the band plan has no channel");
    settings.validate();
    d_by_window.resize(settings.windows);
    for (const channel& c : channels) {
        d_channels.push_back({ c.name, c.frequency, c.width, {} });
    }
    if (noise) {
        d_judge.emplace(channels, settings, noise);
    }
}

sensing_counters sweep_controller::counters() const
{
    return { d_counters.judged, d_counters.lost, d_timeline.samples_lost() };
}

double sweep_controller::sensitivity_db(std::size_t channel, bool faded) const
{
    return d_judge ? d_judge->sensitivity_db(channel, faded) : NAN;
}

void sweep_controller::push(sample_view samples, const std::vector<radio_mark>& marks)
{
    if (d_ended) {
        return;
    }
    const std::uint64_t first = std::exchange(d_position, d_position + samples.size);
    if (d_must_retune) {
        retune(first);
    }
    for (const radio_mark& mark : marks) {
        note(mark);
    }
    collect(samples, first);
    if (!d_next_window &&
        d_position > d_commanded_at + d_settings.patience * d_settings.sample_rate) {
        give_up(d_position);
    }
    d_timeline.forget_before(d_position - d_partial.size());
}

std::uint64_t sweep_controller::settling() const
{
    return std::llround(d_settings.settle * d_settings.sample_rate);
}

void sweep_controller::retune(std::uint64_t now)
{
    d_must_retune = false;
    d_commanded_at = std::max(now, d_to.retune(d_stops[d_stop].frequency));
    d_next_window =
        d_settings.tagged ? std::nullopt : std::optional(d_commanded_at + settling());
    d_not_tuned = cause::retune_unanswered;
    d_partial.data.clear();
}

void sweep_controller::note(const radio_mark& mark)
{
    const std::optional<double> before = d_timeline.frequency_at(mark.index);
    d_timeline.mark(mark);
    if (!mark.frequency) {
        return;
    }
    if (same_tuning(*mark.frequency, d_stops[d_stop].frequency, d_settings.sample_rate)) {
        d_next_window = d_next_window.value_or(mark.index + settling());
    } else if (before && mark.frequency != before) {
        d_not_tuned = { cause::wrong_tuning,
                        fmt::format("the radio tuned to {:.10g} Hz instead", *mark.frequency) };
        if (d_settings.tagged) {
            d_next_window.reset();
            d_partial.data.clear();
        }
    }
}

void sweep_controller::collect(sample_view samples, std::uint64_t first)
{
    const std::uint64_t end = first + samples.size;
    while (!d_ended && d_next_window && *d_next_window + d_partial.size() < end) {
        const std::uint64_t start = *d_next_window;
        const std::uint64_t from = start + d_partial.size();
        d_partial.append(samples.slice(from - first, std::min(end, start + d_window) - from));
        if (d_partial.size() == d_window) {
            d_next_window = start + d_window;
            take_window(start);
        }
    }
}

void sweep_controller::take_window(std::uint64_t start)
{
    decision d;
    d.reason = d_timeline.fault(start, start + d_window);
    if (d.reason.empty() && d_judge) {
        d = d_judge->judge(d_stop, d_partial.view());
    } else if (d.reason.empty()) {
        d_to.record_noise(d_stops[d_stop].frequency, d_partial.view());
    }
    d_partial.data.clear();
    d_unanswered = 0;
    record(d, start);
    if (d_windows_taken == d_settings.windows) {
        move_on(start + d_window);
    }
}

void sweep_controller::record(decision d, std::uint64_t start)
{
    d.start = start;
    d.length = d_window;
    d.time = d_timeline.time_at(start);
    d.duration = d_window / d_settings.sample_rate;
    d.frequency = d_channels[d_stops[d_stop].channel].frequency;
    d.carrier += d.frequency;
    d.lead = d.trail = 0; // they are of one window among the visit's
    d_by_window[d_windows_taken++].push_back(std::move(d));
}

void sweep_controller::give_up(std::uint64_t now)
{
    constexpr std::size_t most_unanswered = 3;
    decision d;
    d.reason = d_not_tuned;
    d_unanswered = d_not_tuned.kind == cause::retune_unanswered ? d_unanswered + 1 : 0;
    while (d_windows_taken < d_settings.windows) {
        record(d, now);
    }
    move_on(now);
    // A radio at the end of its range is silent too, so one that has answered is not given up.
    if (d_unanswered >= std::min(most_unanswered, d_stops.size()) && !d_has_answered) {
        d_ended = true;
        refuse("{} with an rx_freq tag: connect the sweeper's command port to the radio's, "
               "or turn `tagged` off if it sends no tags",
               name_of(d.reason));
    }
}

void sweep_controller::move_on(std::uint64_t now)
{
    d_has_answered |= d_unanswered == 0;
    const std::size_t channel = d_stops[d_stop].channel;
    d_stop = (d_stop + 1) % d_stops.size();
    d_windows_taken = 0;
    if (d_stop == 0 || d_stops[d_stop].channel != channel) {
        for (std::vector<decision>& stops : d_by_window) {
            const decision d = band_judge::combine(std::exchange(stops, {}));
            ++(d.verdict == state::invalid ? d_counters.lost : d_counters.judged);
            if (d_judge) {
                d_to.decide(d, d_channels[channel].name, d_sweep);
            }
        }
    }
    d_ended = d_stop == 0 && ++d_sweep == d_settings.sweeps;
    if (!d_ended) {
        retune(now);
    }
}

} // namespace gr::kernelsense
