#include "blocks/background_worker.h"
#include "blocks/ports.h"
#include "blocks/stream_block.h"
#include "blocks/unframer.h"
#include "sensing/shared_sensor.h"

#include <gnuradio/io_signature.h>
#include <gnuradio/kernelsense/kftm_detector.h>
#include <gnuradio/kernelsense/messages.h>

namespace gr::kernelsense {
namespace {

class kftm_detector_impl : public kftm_detector, public stream_block
{
    using configuration = shared_sensor::configuration;
    using clock = std::chrono::steady_clock;

public:
    kftm_detector_impl(sensor_setup setup, std::size_t vlen)
        : gr::sync_block("kftm_detector", sample_port(setup.iq(), vlen),
                         gr::io_signature::make(0, 2, sizeof(float))),
          stream_block({ "decisions" }, vlen, vlen), d_unframe(setup.iq(), vlen),
          d_sensor(std::move(setup))
    {
        add_input("template", [this](const pmt::pmt_t& message) {
            calibrate_in_background(template_from(message));
        });
        add_input("calibrate", [this](const pmt::pmt_t&) { calibrate(); });
    }

    void set_templates(std::vector<signal_template> templates) override
    {
        d_sensor.change([&](configuration& c) { c.templates = templates; });
    }
    void set_noise(noise_source noise) override
    {
        d_sensor.change([&](configuration& c) { c.noise = noise; });
    }
    void set_window(std::size_t window) override
    {
        d_sensor.change([&](configuration& c) { c.settings.window = window; });
    }
    void set_max_offset(std::optional<double> max_offset) override
    {
        d_sensor.change([&](configuration& c) { c.settings.max_offset = max_offset; });
    }
    void set_sample_rate(double sample_rate) override
    {
        d_sensor.change([&](configuration& c) { c.settings.sample_rate = sample_rate; });
    }
    void set_pfa(double pfa) override { d_sensor.set_pfa(pfa); }
    void calibrate() override { d_sensor.with(std::mem_fn(&stream_sensor::calibrate)); }

    sensing_settings settings() const override
    {
        return d_sensor.with([](const stream_sensor& s) { return s.setup().settings(); });
    }
    sensing_counters counters() const override
    {
        return d_sensor.with(std::mem_fn(&stream_sensor::counters));
    }

    bool stop() override
    {
        d_background.wait();
        return true;
    }

private:
    void calibrate_in_background(signal_template t)
    {
        if (!d_background.is_busy()) {
            d_asked = { clock::now(), samples_read() };
        }
        d_background.submit(
            [this, t = std::move(t)] { attempt([&] { set_templates({ t }); }); });
    }

    //! A radio goes on while a template is calibrated. A file would be over by then, so it is
    //! held to a radio's pace, and its start and end wait for the template.
    bool is_ready(bool input_has_ended) override
    {
        constexpr double most_pace = 2; // times real time, so that a radio can catch up
        if (!d_background.is_busy()) {
            return true;
        }
        const std::chrono::duration<double> elapsed = clock::now() - d_asked.first;
        return !input_has_ended && samples_read() > 0 &&
               samples_read() - d_asked.second <=
                   most_pace * elapsed.count() * settings().sample_rate;
    }

    void process(const stream_chunk& chunk, const std::vector<radio_mark>& marks,
                 gr_vector_void_star& output) override
    {
        d_decisions.clear();
        std::optional<std::string> refusal;
        attempt([&] {
            refusal = d_sensor.with([&](stream_sensor& sensor) {
                for (const radio_mark& mark : marks) {
                    sensor.mark(mark);
                }
                sensor.skip_frames(d_unframe.length(), hop());
                sensor.push(d_unframe(chunk.items, chunk.count, hop()), d_decisions);
                return sensor.take_refusal();
            });
        });
        if (refusal) {
            report_error(*refusal);
        }
        plot(chunk, output);
        for (const decision& d : d_decisions) {
            publish("decisions", to_pdu(d));
        }
        status_when_due(samples_read(), settings().sample_rate, [this] { return counters(); });
    }

    //! Each output item holds the values of the last window that had ended by then.
    void plot(const stream_chunk& chunk, gr_vector_void_star& output)
    {
        std::uint64_t done = 0;
        const auto hold_until = [&](std::uint64_t end) {
            for (std::size_t port = 0; port < output.size(); ++port) {
                std::fill(static_cast<float*>(output[port]) + done,
                          static_cast<float*>(output[port]) + end, d_plotted[port]);
            }
            done = end;
        };
        for (const decision& d : d_decisions) {
            const std::uint64_t last_item =
                (d.start + d.length - d_unframe.length() + hop() - 1) / hop();
            hold_until(std::clamp(last_item, chunk.first + done, chunk.end()) - chunk.first);
            const bool judged = d.verdict != state::invalid;
            d_plotted = { static_cast<float>(judged ? d.statistic : 0),
                          judged ? static_cast<float>(d.threshold) : d_plotted[1] };
        }
        hold_until(chunk.count);
    }

    unframer d_unframe;
    mutable shared_sensor d_sensor;
    std::vector<decision> d_decisions;
    std::array<float, 2> d_plotted{};
    std::pair<clock::time_point, std::uint64_t> d_asked; //!< when a template came, and where
    background_worker d_background;
};

} // namespace

kftm_detector::sptr kftm_detector::make(bool iq, std::vector<signal_template> templates,
                                        noise_source noise, const sensing_settings& settings,
                                        std::size_t vlen)
{
    return gnuradio::make_block_sptr<kftm_detector_impl>(
        sensor_setup(std::move(templates), std::move(noise), settings, iq), vlen);
}

} // namespace gr::kernelsense
