#include "kernels/cut.h"
#include "kernels/require.h"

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
    cut_into(d_setup.window(), samples, d_partial,
             [&](sample_view window) { decisions.push_back(decide(window)); });
}

bool stream_sensor::sees_gaps(std::uint64_t start) const
{
    const auto& templates = d_setup.templates();
    const auto [length, hop] = d_frames;
    return hop > length && !templates.empty() &&
           (templates[0].frame != length || templates[0].hop != hop || start % hop != 0);
}

decision stream_sensor::decide(sample_view window)
{
    const std::uint64_t start = d_next_start;
    d_next_start += window.size;
    decision d;
    d.reason = sees_gaps(start) ? "frames skip samples: use the template's frame and hop, and "
                                  "a window of whole hops"
                                : d_timeline.fault(start, d_next_start);
    if (d.reason.empty() && d_live_noise) {
        d.reason = learn_noise(window);
    } else if (d.reason.empty()) {
        d = d_setup.judge(window);
    }
    d.start = start;
    d.length = window.size;
    d.time = d_timeline.time_at(start);
    d.duration = window.size / d_timeline.rate_at(start);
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
