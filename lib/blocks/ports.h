#pragma once

#include <gnuradio/block.h>

// The signatures of a block's stream ports.
namespace gr::kernelsense {

gr::io_signature::sptr sample_port(bool iq, std::size_t vlen = 1);
gr::io_signature::sptr no_ports();

} // namespace gr::kernelsense
