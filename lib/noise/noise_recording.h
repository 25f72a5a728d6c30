#pragma once

#include "noise/front_end.h"

#include <functional>

namespace gr::kernelsense {

//! The usable windows of a noise recording, to be played through an observer.
class noise_windows
{
public:
    //! With no samples, there are no windows. Too few is an error that says what is needed.
    noise_windows(const noise_source& noise, observer& through, double sample_rate);

    std::size_t count() const { return d_starts.size(); }
    sample_view samples() const { return d_samples; }
    //! Loads and measures each window, and with `halfway` those between them too.
    void replay(const std::function<void()>& visit, bool halfway = false) const;

private:
    sample_view d_samples;
    std::vector<std::size_t> d_starts;
    observer& d_observer;
};

} // namespace gr::kernelsense
