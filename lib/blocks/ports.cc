#include "blocks/ports.h"

#include "base/require.h"

#include <gnuradio/io_signature.h>

namespace gr::kernelsense {

gr::io_signature::sptr sample_port(bool iq, std::size_t vlen)
{
    require(vlen >= 1 && vlen <= 65536, "a vector must hold from 1 to 65536 samples, not {}",
            vlen);
    return gr::io_signature::make(1, 1, static_cast<int>(vlen * (iq ? 2 : 1) * sizeof(float)));
}

gr::io_signature::sptr no_ports() { return gr::io_signature::make(0, 0, 0); }

} // namespace gr::kernelsense
