#pragma once

#include <gnuradio/kernelsense/typed_block.h>
#include <gnuradio/sync_decimator.h>

namespace gr::kernelsense {

/*!
 * \brief Cuts a stream into vectors. Frame k is samples k * hop to k * hop + length - 1.
 *
 * No frame is padded. The first carries a frame_hop tag. A tag moves to the first frame that
 * reaches its sample, and a radio's tag is repeated as raw_tag, with its exact place.
 */
class framer : virtual public gr::sync_decimator
{
public:
    using sptr = std::shared_ptr<framer>;
    //! A hop of 0 means `length`.
    static sptr make(bool iq, std::size_t length, std::size_t hop = 0);
};

using framer_c = typed_block<framer, true>;
using framer_f = typed_block<framer, false>;

} // namespace gr::kernelsense
