#pragma once

#include <gnuradio/block.h>

// A block's stream ports: their signatures, and what waits at its input.

namespace gr::kernelsense {

struct stream_input {
    int available;
    bool ended;
};
stream_input input_state(gr::block& block);
//! The forecast of a sink that leaves one item unread until its source ends, so that work()
//! runs once more then.
inline int holding_back_forecast(gr::block& sink, int items)
{
    return std::max(items, input_state(sink).ended ? 1 : 2);
}

gr::io_signature::sptr sample_port(bool iq, std::size_t vlen = 1);
gr::io_signature::sptr no_ports();

} // namespace gr::kernelsense
