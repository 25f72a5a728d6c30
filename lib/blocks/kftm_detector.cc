#include "blocks/outbox.h"
#include "blocks/ports.h"
#include "blocks/radio_tags.h"
#include "blocks/roomy_input.h"
#include "blocks/unframer.h"

#include <gnuradio/io_signature.h>
#include <gnuradio/kernelsense/kftm_detector.h>
#include <gnuradio/kernelsense/messages.h>

#include <mutex>

namespace gr::kernelsense {
namespace {

class kftm_detector_impl : public kftm_detector, public roomy_input<>
{
public:
    kftm_detector_impl(sensor_setup setup, std::size_t vlen)
        : gr::sync_block("kftm_detector", sample_port(setup.iq(), vlen),
                         gr::io_signature::make(0, 2, sizeof(float))),
          roomy_input(vlen), d_outbox(*this, { "decisions" }), d_tags(vlen),
          d_unframe(setup.iq(), vlen), d_sensor(std::move(setup))
    {
        message_port_register_in(pmt::intern("template"));
        set_msg_handler(pmt::intern("template"), [this](const pmt::pmt_t& message) {
            d_outbox.attempt([&] { set_templates({ template_from(message) }); });
        });
        message_port_register_in(pmt::intern("calibrate"));
        set_msg_handler(pmt::intern("calibrate"), [this](const pmt::pmt_t&) { calibrate(); });
    }

    void set_templates(std::vector<signal_template> templates) override
    {
        change([&](parts& p) { p.templates = std::move(templates); });
    }
    void set_noise(noise_source noise) override
    {
        change([&](parts& p) { p.noise = std::move(noise); });
    }
    void set_pfa(double pfa) override
    {
        change([&](parts& p) { p.settings.pfa = pfa; });
    }
    void set_window(std::size_t window) override
    {
        change([&](parts& p) { p.settings.window = window; });
    }
    void set_max_offset(std::optional<double> max_offset) override
    {
        change([&](parts& p) { p.settings.max_offset = max_offset; });
    }
    void set_sample_rate(double sample_rate) override
    {
        change([&](parts& p) { p.settings.sample_rate = sample_rate; });
    }

    void calibrate() override
    {
        const std::lock_guard lock(d_mutex);
        d_sensor.calibrate();
    }

    sensing_settings settings() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_sensor.setup().settings();
    }

    sensing_counters counters() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_sensor.counters();
    }

    int work(int count, gr_vector_const_void_star& input, gr_vector_void_star& output) override
    {

        const std::vector<radio_mark> marks = d_tags.read(*this, count);
        d_decisions.clear();
        d_outbox.attempt([&] {
            const std::lock_guard lock(d_mutex);
            for (const radio_mark& mark : marks) {
                d_sensor.mark(mark);
            }
            d_sensor.skip_frames(d_unframe.length(), d_tags.hop());
            d_sensor.push(d_unframe(input[0], count, d_tags.hop()), d_decisions);
        });
        plot(count, output);
        for (const decision& d : d_decisions) {
            d_outbox.publish("decisions", to_pdu(d));
        }
        d_outbox.status_when_due((nitems_read(0) + count) * d_tags.hop(),
                                 settings().sample_rate, [this] { return counters(); });
        d_outbox.finish_work(count);
        return count;
    }

private:
    struct parts {
        std::vector<signal_template> templates;
        noise_source noise;
        sensing_settings settings;
    };

    //! Calibrates without the lock that work() takes, so the stream goes on meanwhile.
    void change(const std::function<void(parts&)>& edit)
    {
        const std::lock_guard one_at_a_time(d_changing);
        std::unique_lock lock(d_mutex);
        const bool iq = d_sensor.setup().iq();
        parts p{ d_sensor.setup().templates(), d_sensor.setup().noise(),
                 d_sensor.setup().settings() };
        lock.unlock();
        edit(p);
        sensor_setup next(std::move(p.templates), std::move(p.noise), p.settings, iq);
        lock.lock();
        d_sensor.reconfigure(std::move(next));
    }

    //! Each output item holds the values of the last window that had ended by then.
    void plot(int count, gr_vector_void_star& output)
    {
        std::uint64_t done = 0;
        const auto hold_until = [&](std::uint64_t end) {
            for (std::size_t port = 0; port < output.size(); ++port) {
                std::fill(static_cast<float*>(output[port]) + done,
                          static_cast<float*>(output[port]) + end, d_held[port]);
            }
            done = end;
        };
        for (const decision& d : d_decisions) {
            const std::uint64_t last_item =
                (d.start + d.length - d_unframe.length() + d_tags.hop() - 1) / d_tags.hop();
            hold_until(std::clamp(last_item, nitems_read(0) + done, nitems_read(0) + count) -
                       nitems_read(0));
            const bool judged = d.verdict != state::invalid;
            d_held = { static_cast<float>(judged ? d.statistic : 0),
                       judged ? static_cast<float>(d.threshold) : d_held[1] };
        }
        hold_until(count);
    }

    outbox d_outbox;
    tag_reader d_tags;
    unframer d_unframe;
    std::mutex d_changing;
    mutable std::mutex d_mutex;
    stream_sensor d_sensor;
    std::vector<decision> d_decisions;
    std::array<float, 2> d_held{};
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
