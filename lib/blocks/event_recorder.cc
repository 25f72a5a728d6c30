#include "base/require.h"
#include "blocks/pdu.h"
#include "blocks/ports.h"
#include "blocks/stream_block.h"
#include "events/event_capture.h"

#include <gnuradio/kernelsense/event_recorder.h>

namespace gr::kernelsense {
namespace {

class event_recorder_impl : public event_recorder, public stream_block
{
    using clock = std::chrono::steady_clock;

public:
    event_recorder_impl(bool iq, const std::filesystem::path& folder, double sample_rate,
                        double before, double after, std::size_t most)
        : gr::sync_block("event_recorder", sample_port(iq), no_ports()), stream_block({}),
          d_iq(iq), d_left(most), d_capture(iq, folder, sample_rate, before, after,
                                            [this](const auto& save) { attempt(save); })
    {
        add_input("in", [this](const pmt::pmt_t& message) { expect(message); });
        set_msg_handler(pmt::intern("system"),
                        [this](const pmt::pmt_t&) { d_a_sender_ended = true; });
    }

    bool start() override
    {
        d_a_sender_ended = false;
        d_input_ended_at.reset();
        return stream_block::start();
    }

    //! A flowgraph that is locked stops its blocks too, so the events must go on waiting.
    bool stop() override
    {
        save_waiting(false);
        return true;
    }

private:
    void expect(const pmt::pmt_t& message)
    {
        require(pmt::is_pdu(message), "an event is a PDU");
        const double place = number_of(
            pmt::dict_ref(pmt::car(message), keys::index(),
                          pmt::dict_ref(pmt::car(message), keys::start(), pmt::PMT_NIL)));
        require(place >= 0 && place < largest_count, "an event needs an index or a start");
        if (d_left > 0) {
            d_capture.expect(static_cast<std::uint64_t>(place), to_json_line(message));
            require(--d_left > 0,
                    "this is the last event that will be saved: raise `most` to save more");
        }
    }

    //! The end of the stream waits for the last events, which may still be on their way.
    bool is_ready(bool input_has_ended) override
    {
        // Nothing shows whether a block of another module still runs, until it says it has
        // ended.
        constexpr auto patience = std::chrono::seconds(2);
        if (!input_has_ended) {
            return true;
        }
        d_input_ended_at = d_input_ended_at.value_or(clock::now());
        return !any_sender_runs() &&
               (d_a_sender_ended || clock::now() - *d_input_ended_at > patience);
    }

    void process(const stream_chunk& chunk, const std::vector<radio_mark>& marks,
                 gr_vector_void_star& /*output*/) override
    {
        for (const radio_mark& mark : marks) {
            d_capture.mark(mark);
        }
        d_capture.push({ chunk.items, chunk.count, d_iq });
    }

    void finish() override { save_waiting(true); }

    void save_waiting(bool stream_has_ended)
    {
        drain(pmt::intern("in"));
        d_capture.save_waiting(stream_has_ended);
    }

    bool d_iq;
    std::size_t d_left;
    event_capture d_capture;
    bool d_a_sender_ended = false;
    std::optional<clock::time_point> d_input_ended_at;
};

} // namespace

event_recorder::sptr event_recorder::make(bool iq, const std::filesystem::path& folder,
                                          double sample_rate, double before, double after,
                                          std::size_t most)
{
    return gnuradio::make_block_sptr<event_recorder_impl>(iq, folder, sample_rate, before,
                                                          after, most);
}

} // namespace gr::kernelsense
