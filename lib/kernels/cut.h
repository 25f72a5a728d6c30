#pragma once

#include <gnuradio/kernelsense/views.h>

#include <algorithm>

namespace gr::kernelsense {

//! Calls `take` with each whole piece of `size` samples. `partial` carries the rest to the next
//! call.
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
        const sample_view part =
            samples.slice(0, std::min(samples.size, size - partial.size()));
        if (part.size == 0) {
            return;
        }
        if (part.size == size) {
            take(part);
        } else {
            partial.append(part);
        }
        samples = samples.slice(part.size, samples.size - part.size);
    }
}

} // namespace gr::kernelsense
