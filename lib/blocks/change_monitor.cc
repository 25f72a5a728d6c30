#include "blocks/outbox.h"
#include "blocks/ports.h"
#include "blocks/radio_tags.h"
#include "blocks/roomy_input.h"

#include <gnuradio/kernelsense/change_monitor.h>
#include <gnuradio/kernelsense/messages.h>

#include <mutex>

namespace gr::kernelsense {
namespace {

class change_monitor_impl : public change_monitor, public roomy_input<>
{
public:
    change_monitor_impl(bool iq, const monitor_settings& settings)
        : gr::sync_block("change_monitor", sample_port(iq), no_ports()), d_iq(iq),
          d_sample_rate(settings.sample_rate), d_outbox(*this, { "changes" }),
          d_monitor(settings, iq)
    {
    }

    void set_false_alarms_per_hour(double rate) override
    {
        const std::lock_guard lock(d_mutex);
        d_monitor.set_false_alarms_per_hour(rate);
    }

    sensing_counters counters() const override
    {
        const std::lock_guard lock(d_mutex);
        return { d_monitor.judged(), d_monitor.lost(), d_monitor.samples_lost() };
    }

    // At the end it sends the events that were still being measured.
    void forecast(int noutput_items, gr_vector_int& required) override
    {
        required[0] = holding_back_forecast(*this, noutput_items);
    }

    int work(int count, gr_vector_const_void_star& input,
             gr_vector_void_star& /*output*/) override
    {
        const stream_input waiting = input_state(*this);
        count = std::min(count, waiting.available - (waiting.ended ? 0 : 1));
        std::vector<change_event> events;
        d_outbox.attempt([&] {
            const std::lock_guard lock(d_mutex);
            for (const radio_mark& mark : d_tags.read(*this, count)) {
                d_monitor.mark(mark);
            }
            d_monitor.push(sample_view(static_cast<const float*>(input[0]), count, d_iq),
                           events);
            if (waiting.ended && count == waiting.available) {
                d_monitor.finish(events);
            }
        });
        for (const change_event& event : events) {
            d_outbox.publish("changes", to_pdu(event));
        }
        d_outbox.status_when_due(nitems_read(0) + count, d_sample_rate,
                                 [this] { return counters(); });
        d_outbox.finish_work(count);
        return count;
    }

private:
    bool d_iq;
    double d_sample_rate;
    outbox d_outbox;
    tag_reader d_tags;
    mutable std::mutex d_mutex;
    spectrum_monitor d_monitor;
};

} // namespace

change_monitor::sptr change_monitor::make(bool iq, const monitor_settings& settings)
{
    return gnuradio::make_block_sptr<change_monitor_impl>(iq, settings);
}

} // namespace gr::kernelsense
