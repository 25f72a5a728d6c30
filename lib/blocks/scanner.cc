#include "blocks/ports.h"
#include "blocks/watching_block.h"

#include <gnuradio/kernelsense/scanner.h>

namespace gr::kernelsense {
namespace {

class scanner_impl : public scanner, public watching_block<stream_scanner, transmission>
{
public:
    scanner_impl(bool iq, const scan_settings& settings,
                 const std::vector<signal_template>& templates)
        : gr::sync_block("scanner", sample_port(iq), no_ports()),
          watching_block("transmissions", iq, settings.sample_rate, settings, templates)
    {
    }

    void set_false_alarms_per_hour(double rate) override { set_rate_of_false_alarms(rate); }
    sensing_counters counters() const override { return engine_counters(); }
};

} // namespace

scanner::sptr scanner::make(bool iq, const scan_settings& settings,
                            const std::vector<signal_template>& templates)
{
    return gnuradio::make_block_sptr<scanner_impl>(iq, settings, templates);
}

} // namespace gr::kernelsense
