#include "blocks/ports.h"
#include "blocks/watching_block.h"

#include <gnuradio/kernelsense/change_monitor.h>

namespace gr::kernelsense {
namespace {

class change_monitor_impl : public change_monitor,
                            public watching_block<spectrum_monitor, change_event>
{
public:
    change_monitor_impl(bool iq, const monitor_settings& settings)
        : gr::sync_block("change_monitor", sample_port(iq), no_ports()),
          watching_block("changes", iq, settings.sample_rate, settings)
    {
    }

    void set_false_alarms_per_hour(double rate) override { set_rate_of_false_alarms(rate); }
    sensing_counters counters() const override { return engine_counters(); }
};

} // namespace

change_monitor::sptr change_monitor::make(bool iq, const monitor_settings& settings)
{
    return gnuradio::make_block_sptr<change_monitor_impl>(iq, settings);
}

} // namespace gr::kernelsense
