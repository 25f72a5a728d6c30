#include "base/require.h"
#include "blocks/message_sink.h"
#include "blocks/pdu.h"
#include "blocks/ports.h"

#include <gnuradio/kernelsense/event_merger.h>

#include <map>

namespace gr::kernelsense {
namespace {

class event_merger_impl : public event_merger, public message_sink
{
public:
    explicit event_merger_impl(int confirm)
        : gr::block("event_merger", no_ports(), no_ports()),
          message_sink({ "in" }, { "events" }, 1), d_confirm(confirm)
    {
        require(confirm >= 1, "confirm must be at least 1, not {}", confirm);
    }

private:
    struct channel_state {
        bool on = false;
        int contrary = 0; //!< windows in a row
        pmt::pmt_t first; //!< of those
    };

    void receive(std::size_t /*input*/, const pmt::pmt_t& message) override
    {
        const decision d = decision_from(message);
        if (d.verdict == state::invalid) {
            return;
        }
        channel_state& c = d_channels[std::isfinite(d.frequency) ? d.frequency : 0];
        c.contrary = d.verdict == (c.on ? state::absent : state::present) ? c.contrary + 1 : 0;
        c.first = c.contrary == 1 ? message : c.first;
        if (c.contrary == d_confirm) {
            c.on = !c.on;
            c.contrary = 0;
            publish("events", pmt::cons(pmt::dict_add(pmt::car(c.first), keys::event(),
                                                      pmt::intern(c.on ? "on" : "off")),
                                        pmt::cdr(c.first)));
        }
    }

    int d_confirm;
    std::map<double, channel_state> d_channels;
};

} // namespace

event_merger::sptr event_merger::make(int confirm)
{
    return gnuradio::make_block_sptr<event_merger_impl>(confirm);
}

} // namespace gr::kernelsense
