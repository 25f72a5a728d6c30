#include "blocks/event_input.h"

#include "base/require.h"
#include "blocks/pdu.h"

namespace gr::kernelsense {

event_span span_of_event(const pmt::pmt_t& message)
{
    require(pmt::is_pdu(message), "an event is a PDU");
    const auto field = [&](const pmt::pmt_t& key) {
        return pmt::dict_ref(pmt::car(message), key, pmt::PMT_NIL);
    };
    const bool is_change = !pmt::is_null(field(keys::index()));
    const double place = number_of(field(is_change ? keys::index() : keys::start()));
    require(place >= 0 && place < largest_count, "an event needs an index or a start");
    const decision d = decision_from(message);
    const pmt::pmt_t edge = field(keys::event());

    event_span e;
    e.start = static_cast<std::uint64_t>(place);
    e.is_transmission = pmt::is_bool(field(keys::ongoing()));
    const bool opens = field(keys::ongoing()) == pmt::PMT_T || edge == pmt::intern("on");
    e.end = opens ? event_span::unknown_end
                  : e.start + (is_change || pmt::is_symbol(edge) ? 0 : d.length);
    const double middle = e.is_transmission ? d.frequency : d.carrier;
    e.low = middle - d.bandwidth / 2;
    e.high = middle + d.bandwidth / 2;
    if (const pmt::pmt_t bands = field(keys::bands());
        pmt::is_vector(bands) && pmt::length(bands) > 0 &&
        pmt::is_dict(pmt::vector_ref(bands, 0))) {
        e.low = number_of(pmt::dict_ref(pmt::vector_ref(bands, 0), keys::low(), pmt::PMT_NIL));
        e.high =
            number_of(pmt::dict_ref(pmt::vector_ref(bands, 0), keys::high(), pmt::PMT_NIL));
    }
    if (e.is_transmission) {
        e.id = { e.start, std::fmax(1, number_of(field(keys::emitter()))) };
    } else if (pmt::is_symbol(edge)) {
        e.id = { event_span::unknown_end, std::isfinite(d.frequency) ? d.frequency : 0 };
    }
    return e;
}

bool last_events::have_come(bool any_sender_runs)
{
    // Nothing shows whether a block of another module still runs, until it says it has ended.
    constexpr auto patience = std::chrono::seconds(2);
    const auto now = std::chrono::steady_clock::now();
    d_asked_first = d_asked_first.value_or(now);
    return !any_sender_runs && (d_a_sender_ended || now - *d_asked_first > patience);
}

} // namespace gr::kernelsense
