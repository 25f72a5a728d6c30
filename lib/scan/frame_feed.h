#pragma once

#include "base/dense.h"

#include <functional>

namespace gr::kernelsense {

/*!
 * \brief Cuts a stretch of samples into frames that overlap by half, the first centred on its
 * start and the last beyond its end.
 *
 * Those frames need samples that do not exist. The stretch fades to its own mean there, since a
 * sudden end would splatter over the band.
 */
class frame_feed
{
public:
    static constexpr index_t fade_share = 16; //!< of a frame, as a divisor
    using taker = std::function<void(sample_view frame)>;

    frame_feed(index_t length, bool iq);

    //! In samples. So many are always held back, in case the stretch ends there.
    std::size_t fade_length() const { return d_length / fade_share; }

    void push(sample_view samples, const taker& take);
    //! Gives an even number of frames in all, or none if there was less than one. It is then
    //! ready for another stretch.
    void finish(const taker& take);

private:
    //! Pads d_held with so many samples, at its start or its end.
    void pad(index_t count, bool at_start);
    void take_held(const taker& take);

    std::size_t d_length;
    sample_buffer d_held;
    std::uint64_t d_frames = 0;
};

} // namespace gr::kernelsense
