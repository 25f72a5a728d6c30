#include "base/require.h"
#include "blocks/event_input.h"
#include "blocks/pdu.h"
#include "blocks/ports.h"
#include "blocks/stream_block.h"
#include "events/event_capture.h"

#include <gnuradio/kernelsense/event_recorder.h>

namespace gr::kernelsense {
namespace {

class event_recorder_impl : public event_recorder, public stream_block
{
public:
    event_recorder_impl(bool iq, const std::filesystem::path& folder, double sample_rate,
                        double before, double after, std::size_t most)
        : gr::sync_block("event_recorder", sample_port(iq), no_ports()), stream_block({}),
          d_iq(iq), d_left(most), d_capture(iq, folder, sample_rate, before, after,
                                            [this](const auto& save) { attempt(save); })
    {
        add_input("in", [this](const pmt::pmt_t& message) { expect(message); });
        set_msg_handler(pmt::intern("system"),
                        [this](const pmt::pmt_t&) { d_last_events.a_sender_ended(); });
    }

    bool start() override
    {
        d_last_events = {};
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
        event_span e = span_of_event(message);
        if (!e.is_transmission) { // of the others, it saves the moment
            e.end = e.start;
        } else if (d_capture.close(e, to_json_line(message))) {
            return;
        }
        if (d_left > 0) {
            d_capture.expect(e, to_json_line(message));
            require(--d_left > 0,
                    "this is the last event that will be saved: raise `most` to save more");
        }
    }

    bool acts_on_events() const override { return true; }

    //! The end of the stream waits for the last events, which may still be on their way.
    bool is_ready(bool input_has_ended) override
    {
        return !input_has_ended || d_last_events.have_come(any_sender_runs());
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
    last_events d_last_events;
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
