#pragma once

#include "scan/channel.h"

namespace gr::kernelsense {

//! Where a signal's power lies, in bins of the plane. Bin k reaches from k to k + 1.
struct occupancy {
    double low = 0; //!< these two hold 99% of it
    double high = 0;
    double body_low = 0; //!< and these 80%, which depends less on the SNR
    double body_high = 0;
    //! The width of a flat spectrum that is as concentrated. For a pulse of bare carrier, that
    //! is about one over its length.
    double equivalent_width = 0;

    double width() const { return high - low; }
    double body_width() const { return body_high - body_low; }
    //! The equivalent width, unless that is narrow only because a wide signal has lines.
    double tone_width() const
    {
        constexpr double of_window = 4;   // bins that a carrier may take
        constexpr double most_spread = 4; // of a pulse's body, over its equivalent width
        return std::max(equivalent_width, (body_width() - of_window) / most_spread);
    }
};

//! Of powers in places that are `step` bins wide, from `first` up.
occupancy occupancy_of(const floats& powers, double first, double step);

//! Measured with the finer resolution that a run of a channel's samples allows.
occupancy occupancy_of(const channel& own, span samples, channeliser& transforms);

} // namespace gr::kernelsense
