#pragma once

#include "blocks/stream_reader.h"

#include <utility>

namespace gr::kernelsense {

/*!
 * \brief The base of every block that reads a stream: its reader, and a large input buffer.
 *
 * With GNU Radio's usual 8,192 samples, waking threads costs more than the work does. Buffers
 * are sized by the reader's output multiple, so that is large until they exist, and one while
 * the block runs.
 */
template <class Base>
class stream_input : virtual public Base
{
public:
    //! Runs just before the buffers are made or emptied, while no block's thread does.
    bool check_topology(int /*inputs*/, int outputs) override
    {
        if (std::exchange(d_has_run, false)) {
            d_input.rescue();
        }
        // Whoever caps the output wants low latency instead.
        const long cap = outputs > 0 ? this->max_output_buffer(0) : 0;
        this->set_output_multiple(cap > 0 && cap < 2L * d_multiple ? 1 : d_multiple);
        return true;
    }

    bool start() override
    {
        d_has_run = true;
        this->set_output_multiple(1);
        return true;
    }

protected:
    //! `span` is the samples behind one item.
    explicit stream_input(std::size_t span)
        : d_input(*this),
          d_multiple(static_cast<int>(std::max<std::size_t>(1, half_buffer / span)))
    {
    }

    stream_reader d_input;

private:
    static constexpr std::size_t half_buffer = 65535; // with the history's one: 2^17 samples

    int d_multiple;
    bool d_has_run = false;
};

} // namespace gr::kernelsense
