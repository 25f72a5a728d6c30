#pragma once

#include <gnuradio/kernelsense/views.h>

namespace gr::kernelsense {

//! Puts frames back together into the stream that they were cut from, with zeros in any gaps.
class unframer
{
public:
    unframer(bool iq, std::size_t length) : d_length(length), d_stream{ {}, iq } {}

    //! The result lasts until the next call.
    sample_view operator()(const void* frames, std::size_t count, std::size_t hop)
    {
        const sample_view all(static_cast<const float*>(frames), count * d_length, d_stream.iq);
        if (hop == d_length) {
            return all;
        }
        d_stream.data.clear();
        for (std::size_t i = 0; i < count; ++i) {
            const std::size_t fresh = d_started && hop < d_length ? hop : d_length;
            d_stream.append(all.slice((i + 1) * d_length - fresh, fresh));
            d_stream.data.resize(d_stream.data.size() +
                                 (hop > d_length ? hop - d_length : 0) * all.width());
            d_started = true;
        }
        return d_stream.view();
    }

    std::size_t length() const { return d_length; }

private:
    std::size_t d_length;
    sample_buffer d_stream;
    bool d_started = false;
};

} // namespace gr::kernelsense
