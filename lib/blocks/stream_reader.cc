#include "blocks/stream_reader.h"

#include "blocks/mailbox.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer.h>
#include <gnuradio/buffer_reader.h>
#include <gnuradio/io_signature.h>
#include <gnuradio/kernelsense/keys.h>

#include <utility>

namespace gr::kernelsense {

stream_reader::waiting_items stream_reader::waiting() const
{
    const gr::buffer_reader_sptr input = d_owner.detail()->input(0);
    const gr::thread::scoped_lock lock(*input->mutex());
    return { input->items_available(), input->done() };
}

std::uint64_t stream_reader::arrived() const { return d_buffer_start + waiting().count; }

std::size_t stream_reader::item_floats() const
{
    return d_owner.input_signature()->sizeof_stream_item(0) / sizeof(float);
}

int stream_reader::keeping_pace(int count) const
{
    const gr::buffer_reader_sptr own = d_owner.detail()->input(0);
    const gr::thread::scoped_lock lock(*own->mutex());
    std::uint64_t slowest = own->nitems_read();
    for (std::size_t i = 0; i < own->buffer()->nreaders(); ++i) {
        gr::buffer_reader* other = own->buffer()->reader(i);
        const gr::block_sptr block = other->link();
        if (dynamic_cast<mailbox*>(block.get()) != nullptr && !block->detail()->done()) {
            slowest = std::min(slowest, other->nitems_read());
        }
    }
    const auto lead = static_cast<std::int64_t>(own->nitems_read() - slowest);
    return static_cast<int>(std::clamp<std::int64_t>(most_lead - lead, 0, count));
}

stream_chunk stream_reader::read(const void* input, int count)
{
    stream_chunk chunk;
    chunk.items = static_cast<const float*>(input) + d_held * item_floats();
    chunk.count = count - d_held;
    chunk.first = std::exchange(d_position, d_position + chunk.count);
    if (chunk.count == 0) {
        return chunk;
    }
    const std::uint64_t in_this_run = d_owner.nitems_read(0) + d_held;
    d_owner.detail()->get_tags_in_range(chunk.tags, 0, in_this_run, in_this_run + chunk.count,
                                        d_owner.unique_id());
    for (gr::tag_t& tag : chunk.tags) {
        tag.offset += chunk.first - in_this_run;
    }
    chunk.follows_restart = std::exchange(d_restarted, false);
    if (chunk.follows_restart) {
        gr::tag_t& gap = *chunk.tags.emplace(chunk.tags.begin());
        gap.offset = chunk.first;
        gap.key = keys::rx_gap();
        gap.value = pmt::PMT_T;
    }
    return chunk;
}

int stream_reader::release(int count, bool hold_last)
{
    d_held = hold_last ? 1 : 0;
    d_buffer_start = d_position - d_held;
    return count - d_held;
}

void stream_reader::rescue()
{
    // A block that was disconnected from a running flowgraph has lost its buffer.
    if (const gr::buffer_reader_sptr input = d_owner.detail()->input(0)) {
        keep(read(input->read_pointer(), waiting().count));
    }
    release(0, false);
    d_restarted = d_position > 0;
}

void stream_reader::keep(const stream_chunk& unread)
{
    if (!d_rescued) {
        d_rescued = stream_chunk{ nullptr, 0, unread.first, {}, unread.follows_restart };
        d_rescued_items.clear();
    }
    d_rescued_items.insert(d_rescued_items.end(), unread.items,
                           unread.items + unread.count * item_floats());
    d_rescued->items = d_rescued_items.data();
    d_rescued->count += unread.count;
    d_rescued->tags.insert(d_rescued->tags.end(), unread.tags.begin(), unread.tags.end());
}

std::optional<stream_chunk> stream_reader::take_rescued()
{
    return std::exchange(d_rescued, std::nullopt);
}

} // namespace gr::kernelsense
