#include "blocks/frame_cutter.h"

#include "blocks/radio_tags.h"

#include <gnuradio/kernelsense/keys.h>

namespace gr::kernelsense {

frame_cutter::frame_cutter(bool iq, std::size_t length, std::size_t hop)
    : stream_input(std::max(length, hop)), d_length(length), d_hop(hop), d_held{ {}, iq }
{
    set_fixed_rate(false);
    set_tag_propagation_policy(TPP_DONT);
}

bool frame_cutter::start()
{
    if (const std::optional<stream_chunk> rescued = d_input.take_rescued()) {
        d_held.append({ rescued->items, rescued->count, d_held.iq });
        keep_tags(*rescued);
    }
    return stream_input::start();
}

std::size_t frame_cutter::samples_for(int frames) const
{
    constexpr std::size_t in_any_buffer = 2048;
    const std::uint64_t end = (d_frames + frames - 1) * d_hop + d_length;
    const std::size_t missing = end - std::min(end, d_input.position());
    return frames > 1 ? missing : std::min(missing, in_any_buffer);
}

void frame_cutter::forecast(int noutput_items, gr_vector_int& required)
{
    required[0] = static_cast<int>(std::min<std::size_t>(samples_for(noutput_items), INT_MAX));
}

void frame_cutter::keep_tags(const stream_chunk& chunk)
{
    d_tags.insert(d_tags.end(), chunk.tags.begin(), chunk.tags.end());
}

//! For the frames from `first` on, which have been cut but not yet produced.
void frame_cutter::tag_frames(std::uint64_t first)
{
    const std::uint64_t written = nitems_written(0);
    if (written == 0) {
        const pmt::pmt_t hop = pmt::from_uint64(d_hop);
        add_item_tag(0, 0, keys::frame_hop(), hop);
        if (first > 0) { // for a reader that has only now been connected
            add_item_tag(0, 0, keys::raw_tag(),
                         raw_tag_value(first * d_hop, keys::frame_hop(), hop));
        }
    }
    for (; !d_tags.empty(); d_tags.pop_front()) {
        const gr::tag_t& tag = d_tags.front();
        const std::uint64_t frame =
            tag.offset < d_length ? 0 : (tag.offset - d_length) / d_hop + 1;
        if (frame >= d_frames) {
            break;
        }
        add_item_tag(0, written + frame - first, tag.key, tag.value, tag.srcid);
        if (is_radio_tag(tag)) {
            add_item_tag(0, written + frame - first, keys::raw_tag(),
                         raw_tag_value(tag.offset, tag.key, tag.value));
        }
    }
}

int frame_cutter::work(int noutput_items, gr_vector_const_void_star& input,
                       gr_vector_void_star& output)
{
    const auto count = static_cast<int>(samples_for(noutput_items));
    const stream_chunk chunk = d_input.read(input[0], count);
    const sample_view fresh(chunk.items, chunk.count, d_held.iq);
    keep_tags(chunk);
    const std::uint64_t held_from = chunk.first - d_held.size();
    const std::uint64_t end = chunk.end();
    // Frames that began earlier are cut from the held samples, and the rest straight from the
    // input.
    d_held.append(fresh.slice(0, std::min(fresh.size, d_length)));
    const auto samples_at = [&](std::uint64_t start, std::size_t size) {
        return start < chunk.first ? d_held.view().slice(start - held_from, size)
                                   : fresh.slice(start - chunk.first, size);
    };

    const std::size_t item_floats = output_signature()->sizeof_stream_item(0) / sizeof(float);
    int made = 0;
    while (made < noutput_items && d_frames * d_hop + d_length <= end) {
        const std::uint64_t start = d_frames * d_hop;
        const std::uint64_t frames =
            d_hop == d_length && start >= chunk.first
                ? std::min<std::uint64_t>(noutput_items - made, (end - start) / d_length)
                : 1;
        emit(samples_at(start, frames * d_length),
             static_cast<float*>(output[0]) + made * item_floats);
        d_frames += frames;
        made += static_cast<int>(frames);
    }
    const std::uint64_t next = std::min(d_frames * d_hop, end);
    if (next < chunk.first) {
        d_held.data.erase(d_held.data.begin(),
                          d_held.data.begin() + (next - held_from) * fresh.width());
    } else {
        d_held.data.clear();
        d_held.append(samples_at(next, end - next));
    }
    if (made > 0) {
        tag_frames(d_frames - made);
    }
    consume_each(d_input.release(count, false));
    produce(0, made);
    return WORK_CALLED_PRODUCE;
}

} // namespace gr::kernelsense
