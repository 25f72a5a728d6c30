#include "base/cut.h"
#include "base/require.h"

#include <gnuradio/kernelsense/sensing.h>

#include <algorithm>

namespace gr::kernelsense {

stream_sensor::stream_sensor(sensor_setup setup)
    : d_setup(std::move(setup)),
      d_timeline(d_setup.settings().sample_rate, d_setup.settings().center_frequency,
                 d_setup.settings().settle)
{
    if (d_setup.noise().from == noise_source::origin::stream) {
        calibrate();
    }
}

void stream_sensor::calibrate() { d_live_noise.emplace(); }

void stream_sensor::reconfigure(sensor_setup setup)
{
    require(setup.iq() == d_setup.iq(), "a sensor cannot change between real and IQ samples");
    d_timeline.expect(setup.settings().sample_rate, setup.settings().settle);
    const bool was_live = d_setup.noise().from == noise_source::origin::stream;
    const bool new_noise = setup.noise().from != d_setup.noise().from ||
                           setup.noise().samples != d_setup.noise().samples;
    d_setup = std::move(setup);
    if (new_noise) {
        d_live_noise.reset();
    }
    if (d_setup.noise().from == noise_source::origin::stream && !was_live) {
        calibrate();
    }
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
        for (; d_live_noise && windows.size > 0;
             windows = windows.slice(window, windows.size - window)) {
            decision d;
            d.reason = fault().empty() ? learn_noise(windows.slice(0, window)) : "";
            decisions.push_back(placed(std::move(d)));
        }
        for (decision& d : d_setup.judge_each(windows)) {
            decisions.push_back(placed(std::move(d)));
        }
    });
}

std::string stream_sensor::fault() const
{
    const auto& templates = d_setup.templates();
    const auto [length, hop] = d_frames;
    if (hop > length && !templates.empty() &&
        (templates[0].frame != length || templates[0].hop != hop || d_next_start % hop != 0)) {
        return "frames skip samples: use the template's frame and hop, and a window of whole "
               "hops";
    }
    return d_timeline.fault(d_next_start, d_next_start + d_setup.window());
}

decision stream_sensor::placed(decision d)
{
    if (std::string reason = fault(); !reason.empty()) {
        d = {};
        d.reason = std::move(reason);
    }
    const std::uint64_t start = d_next_start;
    d_next_start += d_setup.window();
    d.start = start;
    d.length = d_setup.window();
    d.time = d_timeline.time_at(start);
    d.duration = d.length / d_timeline.rate_at(start);
    d.frequency =
        d_timeline.frequency_at(start).value_or(NAN) + d_setup.settings().channel_offset;
    d_timeline.forget_before(d_next_start);
    ++(d.verdict == state::invalid ? d_counters.lost : d_counters.judged);
    return d;
}

std::string stream_sensor::learn_noise(sample_view window)
{
    const std::size_t wanted = std::max(std::min(128 * window.size, most_noise_samples),
                                        least_noise_windows * window.size);
    d_live_noise->append(window);
    if (d_live_noise->size() < wanted) {
        return "calibrating";
    }
    const noise_source noise{ noise_source::origin::recording,
                              std::make_shared<sample_buffer>(std::move(*d_live_noise)),
                              d_setup.settings().sample_rate };
    d_live_noise.reset();
    try {
        d_setup = sensor_setup(d_setup.templates(), noise, d_setup.settings(), d_setup.iq());
    } catch (const std::invalid_argument& error) {
        return fmt::format("calibration refused: {}", error.what());
    }
    return "calibrating";
}

} // namespace gr::kernelsense
