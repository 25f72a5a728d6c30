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
    sample_view samples() const { return d_samples; }
    //! Measures each window, and with `overlapping` those half-way between them too.
    void replay(bool blank_impulses, const std::function<void(const measurement&)>& visit,
                bool overlapping = false);

private:
    const front_end& d_front_end;
    std::optional<front_end::scratch> d_scratch;
    sample_view d_samples;
    std::vector<std::size_t> d_starts;
};

} // namespace gr::kernelsense
