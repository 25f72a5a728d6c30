#include "base/require.h"
#include "blocks/frame_cutter.h"
#include "blocks/ports.h"

#include <gnuradio/kernelsense/framer.h>

namespace gr::kernelsense {
namespace {

class framer_impl : public framer, public frame_cutter
{
public:
    framer_impl(bool iq, std::size_t length, std::size_t hop)
        : gr::sync_decimator("framer", sample_port(iq), sample_port(iq, length), hop),
          frame_cutter(iq, length, hop)
    {
    }

private:
    void emit(sample_view samples, float* out) override
    {
        std::copy_n(samples.data, samples.floats(), out);
    }
};

} // namespace

framer::sptr framer::make(bool iq, std::size_t length, std::size_t hop)
{
    require(length >= 1 && length <= 65536 && hop <= 65536,
            "length and hop must be from 1 to 65536 samples, not {} and {}", length, hop);
    return gnuradio::make_block_sptr<framer_impl>(iq, length, hop > 0 ? hop : length);
}

} // namespace gr::kernelsense
