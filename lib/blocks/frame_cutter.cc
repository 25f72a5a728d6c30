#include "blocks/frame_cutter.h"

#include "blocks/radio_tags.h"

#include <gnuradio/kernelsense/keys.h>

namespace gr::kernelsense {

frame_cutter::frame_cutter(bool iq, std::size_t length, std::size_t hop)
    : roomy_input(std::max(length, hop)), d_length(length), d_hop(hop), d_held{ {}, iq }
{
    set_fixed_rate(false);
    set_tag_propagation_policy(TPP_DONT);
}

std::size_t frame_cutter::samples_for(int frames) const
{
    constexpr std::size_t in_any_buffer = 2048;
    const std::size_t missing = (d_frames + frames - 1) * d_hop + d_length - d_read;
    return frames > 1 ? missing : std::min(missing, in_any_buffer);
}

void frame_cutter::forecast(int noutput_items, gr_vector_int& required)
{
    required[0] = static_cast<int>(std::min<std::size_t>(samples_for(noutput_items), INT_MAX));
}

void frame_cutter::move_tags(std::size_t count)
{
    if (d_read == 0) {
        add_item_tag(0, nitems_written(0), keys::frame_hop(), pmt::from_uint64(d_hop));
    }
    std::vector<gr::tag_t> tags;
    get_tags_in_window(tags, 0, 0, count);
    for (const gr::tag_t& tag : tags) {
        const std::uint64_t frame =
            tag.offset < d_length ? 0 : (tag.offset - d_length) / d_hop + 1;
        add_item_tag(0, frame, tag.key, tag.value, tag.srcid);
        if (is_radio_tag(tag)) {
            add_item_tag(0, frame, keys::raw_tag(), raw_tag_value(tag));
        }
    }
}

int frame_cutter::work(int noutput_items, gr_vector_const_void_star& input,
                       gr_vector_void_star& output)
{
    const sample_view fresh(static_cast<const float*>(input[0]), samples_for(noutput_items),
                            d_held.iq);
    move_tags(fresh.size);
    const std::uint64_t held_from = d_read - d_held.size();
    const std::uint64_t end = d_read + fresh.size;
    // Frames that began earlier are cut from the held samples, and the rest straight from the
    // input.
    d_held.append(fresh.slice(0, std::min(fresh.size, d_length)));
    const auto samples_at = [&](std::uint64_t start, std::size_t count) {
        return start < d_read ? d_held.view().slice(start - held_from, count)
                              : fresh.slice(start - d_read, count);
    };

    const std::size_t item_floats = output_signature()->sizeof_stream_item(0) / sizeof(float);
    int made = 0;
    for (; d_frames * d_hop + d_length <= end; ++d_frames, ++made) {
        emit(samples_at(d_frames * d_hop, d_length),
             static_cast<float*>(output[0]) + made * item_floats);
    }
    const std::uint64_t next = std::min(d_frames * d_hop, end);
    if (next < d_read) {
        d_held.data.erase(d_held.data.begin(),
                          d_held.data.begin() + (next - held_from) * fresh.width());
    } else {
        d_held.data.clear();
        d_held.append(samples_at(next, end - next));
    }
    d_read = end;
    consume_each(static_cast<int>(fresh.size));
    produce(0, made);
    return WORK_CALLED_PRODUCE;
}

} // namespace gr::kernelsense
