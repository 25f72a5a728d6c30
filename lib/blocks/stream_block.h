#pragma once

#include "blocks/mailbox.h"
#include "blocks/radio_tags.h"
#include "blocks/stream_input.h"

#include <gnuradio/sync_block.h>

namespace gr::kernelsense {

/*!
 * \brief The base of blocks that read a radio's stream and send messages.
 *
 * GNU Radio ends a block without telling it. So a block with no stream output leaves the last
 * item that it has read in the buffer, which brings work() back when the stream has ended.
 */
class stream_block : public stream_input<gr::sync_block>, public mailbox
{
public:
    bool check_topology(int inputs, int outputs) override;
    bool start() override;
    void forecast(int noutput_items, gr_vector_int& required) override;
    int work(int count, gr_vector_const_void_star& input, gr_vector_void_star& output) final;

protected:
    //! Until a framer's tag says otherwise, items are `hop` samples apart.
    stream_block(const std::vector<const char*>& outputs, std::size_t vlen = 1,
                 std::size_t hop = 1);

    //! `output` is empty if nothing is connected, or if the items are from before a restart.
    virtual void process(const stream_chunk& chunk, const std::vector<radio_mark>& marks,
                         gr_vector_void_star& output) = 0;
    //! While this is false, the block handles its messages and reads nothing.
    virtual bool is_ready(bool /*input_has_ended*/) { return true; }
    //! Whether it wants no more of the stream.
    virtual bool acts_on_events() const { return false; }
    virtual bool has_ended() const { return false; }
    //! Called at the end of the stream, but not when a flowgraph is stopped or locked.
    virtual void finish() {}

    std::size_t hop() const { return d_tags.hop(); }
    std::uint64_t samples_read() const { return d_input.position() * hop(); }

private:
    void take(const stream_chunk& chunk, gr_vector_void_star& output);
    bool readers_keep_up();

    tag_reader d_tags;
    std::uint64_t d_read_when_drained =
        0; //!< samples, when the readers last had nothing unread
    bool d_stream_finished = false;
    std::uint64_t d_pauses = 0; //!< in a row
};

} // namespace gr::kernelsense
