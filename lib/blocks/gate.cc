#include "blocks/event_input.h"
#include "blocks/mailbox.h"
#include "blocks/pdu.h"
#include "blocks/ports.h"
#include "blocks/radio_tags.h"
#include "blocks/stream_input.h"
#include "events/sample_gate.h"

#include <gnuradio/kernelsense/gate.h>

namespace gr::kernelsense {
namespace {

class gate_impl : public gate_block, public stream_input<gr::block>, public mailbox
{
    using clock = std::chrono::steady_clock;

public:
    gate_impl(bool iq, double sample_rate, double before, double after, std::string match)
        : gr::block("gate", sample_port(iq), sample_port(iq)), stream_input(1),
          mailbox(*this, {}), d_iq(iq), d_match(std::move(match)),
          d_gate(iq, sample_rate, before, after), d_timeline(sample_rate, {}, 0)
    {
        set_tag_propagation_policy(TPP_DONT);
        add_input("in", [this](const pmt::pmt_t& message) { expect(message); });
        set_msg_handler(pmt::intern("system"),
                        [this](const pmt::pmt_t&) { d_last_events.a_sender_ended(); });
    }

    bool check_topology(int inputs, int outputs) override
    {
        forget_senders();
        return stream_input::check_topology(inputs, outputs);
    }

    bool start() override
    {
        d_last_events = {};
        return stream_input::start();
    }

    //! The last item that was read stays in the buffer, as in a stream_block.
    void forecast(int /*outputs*/, gr_vector_int& required) override
    {
        required[0] = d_input.held() + (d_gate.has_output() || d_input.waiting().ended ? 0 : 1);
    }

    int general_work(int most, gr_vector_int& available, gr_vector_const_void_star& input,
                     gr_vector_void_star& output) override
    {
        if (const std::optional<stream_chunk> rescued = d_input.take_rescued()) {
            keep(*rescued);
        }
        const stream_reader::waiting_items waiting = d_input.waiting();
        const auto count = static_cast<int>(
            std::min<std::size_t>(std::max(d_input.held(), d_input.keeping_pace(available[0])),
                                  d_input.held() + d_gate.room()));
        const bool is_stalled = count == d_input.held();
        keep(d_input.read(input[0], count));
        consume_each(d_input.release(count, count > 0));

        const bool has_ended = waiting.ended && count == waiting.count;
        const bool is_over = has_ended && d_last_events.have_come(any_sender_runs());
        if (is_over) {
            drain(pmt::intern("in"));
            d_gate.release_all();
        }
        const int passed = pass(most, static_cast<float*>(output[0]));
        if (passed == 0 && is_stalled && !is_over) {
            pause();
        }
        return passed == 0 && is_over ? WORK_DONE : passed;
    }

private:
    void expect(const pmt::pmt_t& message)
    {
        const event_span e = span_of_event(message);
        const decision d = decision_from(message);
        const bool is_verdict = pmt::dict_has_key(pmt::car(message), keys::state());
        const bool wanted = (!is_verdict || d.verdict == state::present) &&
                            (d_match.empty() || d.match == d_match);
        if (!d_gate.close(e) && wanted) {
            require(d_gate.expect(e, pmt::car(message)),
                    "the event at sample {} began before the samples in memory", e.start);
        }
    }

    void keep(const stream_chunk& chunk)
    {
        // A slow radio would take minutes to push its samples through a delay that suits a
        // file.
        constexpr auto longest_wait = std::chrono::seconds(1);
        constexpr auto tick = std::chrono::milliseconds(20);
        for (const radio_mark& mark : d_tags.marks_in(chunk.tags)) {
            d_timeline.mark(mark);
        }
        d_gate.push({ chunk.items, chunk.count, d_iq });
        d_timeline.forget_before(d_gate.ring().oldest());
        const clock::time_point now = clock::now();
        if (d_arrivals.empty() || now - d_arrivals.back().first > tick) {
            d_arrivals.emplace_back(now, chunk.end());
        }
        for (; now - d_arrivals.front().first > longest_wait; d_arrivals.pop_front()) {
            d_gate.release(d_arrivals.front().second);
        }
    }

    void tag_start(std::uint64_t place, std::uint64_t sample, const pmt::pmt_t& event)
    {
        const double time = d_timeline.time_at(sample);
        const radio_mark::instant instant{ static_cast<std::uint64_t>(time),
                                           time - std::floor(time) };
        for (const gr::tag_t& tag : tags_of({ place, instant, d_timeline.rate_at(sample),
                                              d_timeline.frequency_at(sample) })) {
            add_item_tag(0, tag);
        }
        add_item_tag(0, place, keys::burst(), pmt::PMT_T);
        add_item_tag(0, place, keys::opened_by(), event);
    }

    int pass(int most, float* out)
    {
        int passed = 0;
        while (passed < most && d_gate.has_output()) {
            const sample_gate::piece next = d_gate.take(most - passed);
            if (next.opened_by.has_value()) {
                tag_start(nitems_written(0) + passed, next.first,
                          std::any_cast<pmt::pmt_t>(next.opened_by));
            }
            d_gate.ring().read(next.first, next.end, [&](sample_view part) {
                out = std::copy_n(part.data, part.floats(), out);
            });
            passed += static_cast<int>(next.end - next.first);
            if (next.closes) {
                add_item_tag(0, nitems_written(0) + passed - 1, keys::burst(), pmt::PMT_F);
            }
        }
        return passed;
    }

    bool d_iq;
    std::string d_match;
    sample_gate d_gate;
    radio_timeline d_timeline;
    tag_reader d_tags;
    last_events d_last_events;
    std::deque<std::pair<clock::time_point, std::uint64_t>> d_arrivals;
};

} // namespace

gate_block::sptr gate_block::make(bool iq, double sample_rate, double before, double after,
                                  const std::string& match)
{
    return gnuradio::make_block_sptr<gate_impl>(iq, sample_rate, before, after, match);
}

} // namespace gr::kernelsense
