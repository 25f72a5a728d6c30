#include "blocks/stream_block.h"

#include <thread>

namespace gr::kernelsense {

stream_block::stream_block(const std::vector<const char*>& outputs, std::size_t vlen,
                           std::size_t hop)
    : stream_input(vlen), mailbox(*this, outputs), d_tags(hop)
{
}

bool stream_block::check_topology(int inputs, int outputs)
{
    forget_senders();
    return stream_input::check_topology(inputs, outputs);
}

bool stream_block::start()
{
    introduce_to_readers();
    d_stream_finished = false;
    return stream_input::start();
}

void stream_block::forecast(int noutput_items, gr_vector_int& required)
{
    const bool only_held = noutput_items <= d_input.held() && !d_input.waiting().ended;
    required[0] = only_held ? d_input.held() + 1 : noutput_items;
}

bool stream_block::readers_keep_up()
{
    if (!d_stream_finished && samples_read() < d_read_when_drained + stream_reader::most_lead) {
        return true;
    }
    if (!readers_are_within(0)) {
        std::this_thread::yield(); // often enough, and quicker than a pause
        if (!readers_are_within(0)) {
            return false;
        }
    }
    d_read_when_drained = samples_read();
    return true;
}

void stream_block::take(const stream_chunk& chunk, gr_vector_void_star& output)
{
    if (chunk.count > 0) {
        attempt([&] { process(chunk, d_tags.marks_in(chunk.tags), output); });
    }
}

int stream_block::work(int count, gr_vector_const_void_star& input, gr_vector_void_star& output)
{
    const stream_reader::waiting_items waiting = d_input.waiting();
    count = acts_on_events() ? d_input.keeping_pace(count)
                             : std::min(count, stream_reader::most_lead);
    if (count == 0 || !readers_keep_up() ||
        !is_ready(waiting.ended && count == waiting.count)) {
        pause_after(d_pauses++);
        return 0;
    }
    d_pauses = 0;
    if (d_stream_finished) {
        return has_ended() ? WORK_DONE : d_input.release(count, false);
    }
    if (const std::optional<stream_chunk> rescued = d_input.take_rescued()) {
        gr_vector_void_star no_output;
        take(*rescued, no_output);
    }
    take(d_input.read(input[0], count), output);

    const bool read_all = count == waiting.count;
    if ((read_all && waiting.ended) || has_ended()) {
        attempt([this] { finish(); });
        d_stream_finished = true;
    }
    if (read_all && !output.empty()) { // no item can be held back, so this may be the last call
        wait_for_readers(0);
    }
    return d_input.release(count, read_all && output.empty());
}

} // namespace gr::kernelsense
