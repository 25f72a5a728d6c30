#pragma once

#include <gnuradio/block.h>

#include <optional>

namespace gr::kernelsense {

//! Items that follow each other, with their tags. Indices count from the block's first run.
struct stream_chunk {
    const float* items = nullptr;
    std::size_t count = 0;
    std::uint64_t first = 0;
    std::vector<gr::tag_t> tags;
    bool follows_restart = false; //!< then it starts with an rx_gap tag

    std::uint64_t end() const { return first + count; }
};

/*!
 * \brief Reads a block's input as one stream, through every lock() and every run().
 *
 * At each of those, GNU Radio empties the buffers and counts items and tags from zero again.
 * This goes on counting, and rescues the unread items, so that all readers of one buffer still
 * agree on each sample's index. What was lost further upstream becomes an rx_gap tag.
 */
class stream_reader
{
public:
    //! Items: a file could otherwise outrun its events, until their samples had been lost.
    static constexpr int most_lead = 1 << 18;

    struct waiting_items {
        int count;
        bool ended; //!< no more will come
    };

    explicit stream_reader(gr::block& owner) : d_owner(owner) {}

    waiting_items waiting() const;
    //! The index of the next item to be read.
    std::uint64_t position() const { return d_position; }
    //! The index of the next item to arrive.
    std::uint64_t arrived() const;

    //! As many of `count` items as leave it within `most_lead` of this module's other blocks on
    //! the same buffer. A block that acts on their messages must not outrun them.
    int keeping_pace(int count) const;
    //! Those of the first `count` items at the input that have not been read yet.
    stream_chunk read(const void* input, int count);
    //! How many of those `count` to consume. With `hold_last`, one stays in the buffer.
    int release(int count, bool hold_last);
    int held() const { return d_held; }

    //! Call between a run's end and the emptying of its buffers.
    void rescue();
    //! The rescued items, once. They last until the next rescue().
    std::optional<stream_chunk> take_rescued();

private:
    std::size_t item_floats() const;
    void keep(const stream_chunk& unread);

    gr::block& d_owner;
    std::uint64_t d_position = 0;
    std::uint64_t d_buffer_start = 0; //!< the index of the first item in the buffer
    int d_held = 0;
    bool d_restarted = false;
    std::optional<stream_chunk> d_rescued;
    std::vector<float> d_rescued_items;
};

} // namespace gr::kernelsense
