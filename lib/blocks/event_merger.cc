#include "blocks/message_sink.h"
#include "blocks/outbox.h"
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
        : gr::block("event_merger", no_ports(), no_ports()), message_sink({ "in" }, 1),
          d_confirm(confirm), d_outbox(*this, { "events" })
    {
        require(confirm >= 1, "confirm must be at least 1, not {}", confirm);
    }

private:
    struct mind {
        bool on = false;
        int dissent = 0;
        pmt::pmt_t first;
    };

    void receive(std::size_t /*port*/, const pmt::pmt_t& message) override
    {
        d_outbox.attempt([&] {
            const decision d = decision_from(message);
            if (d.verdict == state::invalid) {
                return;
            }
            mind& m = d_channels[std::isfinite(d.frequency) ? d.frequency : 0];
            m.dissent =
                d.verdict == (m.on ? state::absent : state::present) ? m.dissent + 1 : 0;
            m.first = m.dissent == 1 ? message : m.first;
            if (m.dissent == d_confirm) {
                m.on = !m.on;
                m.dissent = 0;
                d_outbox.publish("events",
                                 pmt::cons(pmt::dict_add(pmt::car(m.first), keys::event(),
                                                         pmt::intern(m.on ? "on" : "off")),
                                           pmt::cdr(m.first)));
            }
        });
    }

    void finish() override { d_outbox.wait_for_readers(); }

    int d_confirm;
    outbox d_outbox;
    std::map<double, mind> d_channels;
};

} // namespace

event_merger::sptr event_merger::make(int confirm)
{
    return gnuradio::make_block_sptr<event_merger_impl>(confirm);
}

} // namespace gr::kernelsense
