#pragma once

#include "scan/channel.h"

namespace gr::kernelsense {

constexpr double resolved_bins = 16; //!< a Hann window widens a narrower band by too much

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
    //! Where most of the band is skirts, one side's may be lost in the noise.
    double centre() const
    {
        constexpr double least_body = 1.0 / 3; // of the band
        return body_width() < least_body * width() && width() > resolved_bins
                   ? (body_low + body_high) / 2
                   : (low + high) / 2;
    }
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
