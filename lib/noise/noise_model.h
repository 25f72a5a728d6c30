#pragma once

#include "noise/noise_recording.h"

namespace gr::kernelsense {

//! What a receiver's noise is like, bin by bin.
struct noise_profile {
    floats whitening;            //!< one over the noise's spectrum, whose mean is one
    floats line_floor;           //!< the spectrum again, raised around spurs, which may drift
    std::optional<double> power; //!< unknown for "white"
    double dc_power = 0;
    double windows = INFINITY; //!< how many it was measured on
    bool white = true;         //!< nothing tells it from white Gaussian noise

    //! Measures it, and switches on the observer's impulse blanking if the noise needs that.
    noise_profile(const noise_windows& noise, observer& through, bool may_blank);
};

} // namespace gr::kernelsense
