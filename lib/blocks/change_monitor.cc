#include "blocks/ports.h"
#include "blocks/stream_block.h"

#include <gnuradio/kernelsense/change_monitor.h>
#include <gnuradio/kernelsense/messages.h>

#include <mutex>

namespace gr::kernelsense {
namespace {

class change_monitor_impl : public change_monitor, public stream_block
{
public:
    change_monitor_impl(bool iq, const monitor_settings& settings)
        : gr::sync_block("change_monitor", sample_port(iq), no_ports()),
          stream_block({ "changes" }), d_iq(iq), d_sample_rate(settings.sample_rate),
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

private:
    void process(const stream_chunk& chunk, const std::vector<radio_mark>& marks,
                 gr_vector_void_star& /*output*/) override
    {
        report([&](std::vector<change_event>& events) {
            for (const radio_mark& mark : marks) {
                d_monitor.mark(mark);
            }
            d_monitor.push({ chunk.items, chunk.count, d_iq }, events);
        });
        status_when_due(samples_read(), d_sample_rate, [this] { return counters(); });
    }

    void finish() override
    {
        report([&](std::vector<change_event>& events) { d_monitor.finish(events); });
    }

    //! Publishes without the lock, since a slow reader must not hold up a setter.
    void report(const std::function<void(std::vector<change_event>&)>& find)
    {
        std::vector<change_event> events;
        {
            const std::lock_guard lock(d_mutex);
            find(events);
        }
        for (const change_event& event : events) {
            publish("changes", to_pdu(event));
        }
    }

    bool d_iq;
    double d_sample_rate;
    mutable std::mutex d_mutex;
    spectrum_monitor d_monitor;
};

} // namespace

change_monitor::sptr change_monitor::make(bool iq, const monitor_settings& settings)
{
    return gnuradio::make_block_sptr<change_monitor_impl>(iq, settings);
}

} // namespace gr::kernelsense
