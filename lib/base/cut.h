#pragma once

#include <gnuradio/kernelsense/views.h>

#include <algorithm>

namespace gr::kernelsense {

//! Calls `take` with runs of whole pieces of `size` samples. `partial` carries the rest to the
//! next call.
template <class Take>
void cut_into(std::size_t size, sample_view samples, sample_buffer& partial, Take take)
{
    for (;;) {
        if (partial.size() >= size) { // more than a piece only if the size has shrunk
            take(partial.view().slice(0, size));
            partial.data.erase(partial.data.begin(),
                               partial.data.begin() + size * samples.width());
            continue;
        }
        const bool has_whole = partial.size() == 0 && samples.size >= size;
        const sample_view part =
            samples.slice(0, has_whole ? samples.size - samples.size % size
                                       : std::min(samples.size, size - partial.size()));
        if (part.size == 0) {
            return;
        }
        if (has_whole) {
            take(part);
        } else {
            partial.append(part);
        }
        samples = samples.slice(part.size, samples.size - part.size);
    }
}

} // namespace gr::kernelsense
