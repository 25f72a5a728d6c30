#include "blocks/message_sink.h"
#include "blocks/pdu.h"
#include "blocks/ports.h"
#include "events/event_test.h"

#include <gnuradio/kernelsense/event_merger.h>

#include <map>

namespace gr::kernelsense {
namespace {

class event_merger_impl : public event_merger, public message_sink
{
public:
    explicit event_merger_impl(event_test fresh)
        : gr::block("event_merger", no_ports(), no_ports()),
          message_sink({ "in" }, { "events" }, 1), d_fresh(std::move(fresh))
    {
    }

private:
    void receive(std::size_t /*input*/, const pmt::pmt_t& message) override
    {
        const decision d = decision_from(message);
        event_test& channel =
            d_channels.try_emplace(std::isfinite(d.frequency) ? d.frequency : 0, d_fresh)
                .first->second;
        const std::optional<decision> event = channel.take(d);
        if (!event) {
            return;
        }
        pmt::pmt_t fields = fields_of(*event)
                                .add(keys::event(), pmt::intern(channel.is_on() ? "on" : "off"))
                                .dict();
        // What the sender added, such as the channel's name.
        for (pmt::pmt_t rest = pmt::car(message); !pmt::is_null(rest); rest = pmt::cdr(rest)) {
            if (!pmt::dict_has_key(fields, pmt::caar(rest))) {
                fields = pmt::dcons(pmt::car(rest), fields);
            }
        }
        publish("events", pmt::cons(fields, pmt::cdr(message)));
    }

    event_test d_fresh;
    std::map<double, event_test> d_channels;
};

} // namespace

event_merger::sptr event_merger::make(std::optional<int> confirm, double false_alarms_per_hour)
{
    return gnuradio::make_block_sptr<event_merger_impl>(
        event_test(false_alarms_per_hour, confirm));
}

} // namespace gr::kernelsense
