#pragma once

#include "blocks/stream_input.h"

#include <gnuradio/kernelsense/views.h>
#include <gnuradio/sync_decimator.h>

#include <deque>

namespace gr::kernelsense {

/*!
 * \brief The base of blocks that make one item from each frame of a stream.
 *
 * A stock decimator with history pads its first frames, loses its last one, rounds tag
 * offsets, and stalls if a frame outgrows its buffer. This one gathers frames itself.
 */
class frame_cutter : public stream_input<gr::sync_decimator>
{
public:
    bool start() override;
    void forecast(int noutput_items, gr_vector_int& required) override;
    int work(int noutput_items, gr_vector_const_void_star& input,
             gr_vector_void_star& output) override;

protected:
    frame_cutter(bool iq, std::size_t length, std::size_t hop);
    //! Makes an item from `samples`, or one from each frame if frames follow with no gap.
    virtual void emit(sample_view samples, float* out) = 0;

private:
    std::size_t samples_for(int frames) const;
    void keep_tags(const stream_chunk& chunk);
    void tag_frames(std::uint64_t first);

    std::size_t d_length;
    std::size_t d_hop;
    sample_buffer d_held;         //!< from the start of the next frame on
    std::deque<gr::tag_t> d_tags; //!< that no frame has reached yet
    std::uint64_t d_frames = 0;
};

} // namespace gr::kernelsense
