#pragma once

#include "base/require.h"

#include <gnuradio/kernelsense/views.h>

#include <algorithm>

namespace gr::kernelsense {

//! Room for the seconds `before` and `after` an event, whose message may come `delay` samples
//! late.
inline std::size_t ring_size(double sample_rate, double before, double after, double delay)
{
    constexpr double most = 1 << 28;
    require_sample_rate(sample_rate);
    const double size = (before + after) * sample_rate + delay;
    require(
        before >= 0 && after >= 0 && size <= most,
        "before and after must be 0 or more, and with {:.2g} s more hold at most 2^28 samples",
        delay / sample_rate);
    return std::llround(size);
}

//! The latest samples of a stream, by their indices in it.
class sample_ring
{
public:
    sample_ring(std::size_t capacity, bool iq)
        : d_held{ std::vector<float>(capacity * (iq ? 2 : 1)), iq }
    {
    }

    std::size_t capacity() const { return d_held.size(); }
    std::uint64_t oldest() const { return d_end - std::min<std::uint64_t>(d_end, capacity()); }
    std::uint64_t end() const { return d_end; }

    void push(sample_view samples)
    {
        const float* next = samples.data;
        read(d_end, d_end + samples.size, [&](sample_view room) {
            std::copy_n(next, room.floats(),
                        d_held.data.begin() + (room.data - d_held.data.data()));
            next += room.floats();
        });
        d_end += samples.size;
    }

    //! Calls `take` with these samples, in one piece or more.
    template <class Take>
    void read(std::uint64_t first, std::uint64_t end, Take take) const
    {
        while (first < end) {
            const std::size_t at = first % capacity();
            const std::size_t count = std::min<std::uint64_t>(end - first, capacity() - at);
            take(d_held.view().slice(at, count));
            first += count;
        }
    }

private:
    sample_buffer d_held;
    std::uint64_t d_end = 0;
};

} // namespace gr::kernelsense
