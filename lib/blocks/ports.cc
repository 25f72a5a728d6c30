#include "blocks/ports.h"

#include "base/require.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer.h>
#include <gnuradio/buffer_reader.h>
#include <gnuradio/io_signature.h>

namespace gr::kernelsense {

stream_input input_state(gr::block& block)
{
    const gr::buffer_reader_sptr input = block.detail()->input(0);
    const gr::thread::scoped_lock lock(*input->mutex());
    return { input->items_available(), input->done() };
}

gr::io_signature::sptr sample_port(bool iq, std::size_t vlen)
{
    require(vlen >= 1 && vlen <= 65536, "a vector must hold from 1 to 65536 samples, not {}",
            vlen);
    return gr::io_signature::make(1, 1, static_cast<int>(vlen * (iq ? 2 : 1) * sizeof(float)));
}

gr::io_signature::sptr no_ports() { return gr::io_signature::make(0, 0, 0); }

} // namespace gr::kernelsense
