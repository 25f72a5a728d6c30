#include "base/cut.h"
#include "base/require.h"

#include <gnuradio/kernelsense/sensing.h>

#include <algorithm>
#include <utility>

namespace gr::kernelsense {
namespace {

constexpr std::size_t stream_noise_windows = 128; // over 100 make the false-alarm rate exact

decision invalid_because(reason why)
{
    decision d;
    d.reason = std::move(why);
    return d;
}

} // namespace

stream_sensor::stream_sensor(sensor_setup setup)
    : d_setup(std::move(setup)),
      d_timeline(d_setup.settings().sample_rate, d_setup.settings().center_frequency,
                 d_setup.settings().settle)
{
    if (d_setup.noise().is_awaited()) {
        calibrate();
    }
}

void stream_sensor::calibrate() { d_collection = noise_collection(); }

reason stream_sensor::note_refusal(const std::string& why)
{
    reason refused{ cause::calibration_refused, why };
    d_refusal = name_of(refused);
    return refused;
}

std::optional<std::string> stream_sensor::take_refusal()
{
    return std::exchange(d_refusal, std::nullopt);
}

void stream_sensor::reconfigure(sensor_setup setup)
{
    require(setup.iq() == d_setup.iq(), "a sensor cannot change between real and IQ samples");
    const noise_source& noise = setup.noise();
    const bool new_rate = setup.settings().sample_rate != d_setup.settings().sample_rate;
    const bool noise_was_given =
        noise.from != noise_source::origin::stream &&
        (noise.from != d_setup.noise().from || noise.samples != d_setup.noise().samples);
    if (noise_was_given) {
        d_collection.reset();
    } else if (d_collection ? new_rate : noise.is_awaited()) {
        calibrate();
    }
    if (new_rate) { // the windows so far keep their times
        radio_mark here;
        here.index = d_next_start;
        d_timeline.mark(here);
    }
    d_timeline.expect(setup.settings().sample_rate, setup.settings().settle);
    d_setup = std::move(setup);
}

sensing_counters stream_sensor::counters() const
{
    return { d_counters.judged, d_counters.lost, d_timeline.samples_lost() };
}

void stream_sensor::push(sample_view samples, std::vector<decision>& decisions)
{
    require(samples.iq == d_setup.iq(), "the sensor takes {} samples",
            d_setup.iq() ? "IQ" : "real");
    const std::size_t window = d_setup.window();
    cut_into(window, samples, d_partial, [&](sample_view windows) {
        while (windows.size > 0) {
            const std::size_t judged = window * judge_some(windows, decisions);
            windows = windows.slice(judged, windows.size - judged);
        }
    });
}

std::size_t stream_sensor::judge_some(sample_view windows, std::vector<decision>& decisions)
{
    const std::size_t window = d_setup.window();
    if (reason broken = fault(d_next_start); !broken.empty()) {
        decisions.push_back(placed(invalid_because(std::move(broken))));
        return 1;
    }
    const std::optional<double> tuning = d_timeline.frequency_at(d_next_start);
    if (const auto before = std::exchange(d_tuning, tuning);
        before && tuning && !same_tuning(*tuning, *before, d_setup.settings().sample_rate)) {
        d_setup.restart_tracking();
    }
    if (d_collection) {
        decisions.push_back(placed(collect_noise(windows.slice(0, window))));
        return 1;
    }
    std::size_t size = window;
    while (size < windows.size && fault(d_next_start + size).empty() &&
           d_timeline.frequency_at(d_next_start + size) == tuning) {
        size += window;
    }
    for (decision& d : d_setup.judge_each(windows.slice(0, size))) {
        decisions.push_back(placed(std::move(d)));
    }
    return size / window;
}

reason stream_sensor::fault(std::uint64_t start) const
{
    const auto [length, hop] = d_frames;
    if (hop > length && !d_setup.templates().empty() &&
        (!d_setup.reads_only(length, hop) || start % hop != 0)) {
        return { cause::frames_skip_samples,
                 "use the template's frame and hop, and a window of whole hops" };
    }
    return d_timeline.fault(start, start + d_setup.window());
}

decision stream_sensor::placed(decision d)
{
    const std::uint64_t start = d_next_start;
    d_next_start += d_setup.window();
    d.start = start;
    d.length = d_setup.window();
    d.time = d_timeline.time_at(start);
    d.duration = d.length / d_timeline.rate_at(start);
    d.frequency =
        d_timeline.frequency_at(start).value_or(NAN) + d_setup.settings().channel_offset;
    d.carrier += d_timeline.frequency_at(start).value_or(0) + d_setup.settings().channel_offset;
    d_timeline.forget_before(d_next_start);
    ++(d.verdict == state::invalid ? d_counters.lost : d_counters.judged);
    return d;
}

decision stream_sensor::collect_noise(sample_view window)
{
    const bool keeps_judging = d_collection->is_retry && !d_setup.noise().is_awaited();
    decision d = keeps_judging ? d_setup.judge(window) : invalid_because(cause::calibrating);
    const std::size_t wanted =
        std::max(std::min(stream_noise_windows * window.size, most_noise_samples),
                 least_noise_windows * window.size);
    d_collection->samples.append(window);
    if (d_collection->samples.size() < wanted) {
        return d;
    }
    const noise_source noise{ noise_source::origin::stream,
                              std::make_shared<sample_buffer>(std::move(d_collection->samples)),
                              d_setup.settings().sample_rate };
    d_collection.reset();
    try {
        d_setup = sensor_setup(d_setup.templates(), noise, d_setup.settings(), d_setup.iq());
    } catch (const std::invalid_argument& error) {
        const reason refused = note_refusal(error.what());
        d_collection = noise_collection{ {}, true };
        return keeps_judging ? d : invalid_because(refused);
    }
    return d;
}

} // namespace gr::kernelsense
