#pragma once

#include "noise/front_end.h"

#include <functional>

namespace gr::kernelsense {

//! The usable windows of a noise recording, to be played through a front end while calibrating.
class noise_recording
{
public:
    //! With no samples, there are no windows. Too few is an unusable_noise that says so.
    noise_recording(const noise_source& noise, const front_end& through, double sample_rate);

    const front_end& through() const { return d_front_end; }
    std::size_t count() const { return d_starts.size(); }
    //! It is noise="white", and not merely unknown.
    bool is_ideal() const { return d_is_ideal; }
    sample_view samples() const { return d_samples; }
    sample_view window(std::size_t i) const
    {
        return d_samples.slice(d_starts[i], d_front_end.window());
    }
    //! Measures each window, and with `overlapping` those half-way between them too.
    void replay(const std::function<void(const measurement&)>& visit, bool overlapping = false);

private:
    const front_end& d_front_end;
    bool d_is_ideal;
    std::optional<front_end::scratch> d_scratch;
    sample_view d_samples;
    std::vector<std::size_t> d_starts;
};

} // namespace gr::kernelsense
