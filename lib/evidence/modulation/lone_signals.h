#pragma once

#include "evidence/baseband.h"

namespace gr::kernelsense {

//! A modulation's band is so much wider than its signal that such a part at each edge is free.
constexpr index_t edges_in_band = 10;

//! A strong signal with a gap on each side of it.
struct lone_signal {
    double center;      //!< Hz, of a band that holds it
    double centroid;    //!< Hz, of its power
    double least_noise; //!< as a share of that band's power: by the window's floor
    double most_noise;  //!< and by the lower gap, which may hold a neighbour's skirt
    double snr;         //!< over the whole view
    double neg_log_p;   //!< that level noise would leave such gaps, anywhere in the range
};

//! The plainest few that fit in `band`, moved up to `range` Hz each way. Only the band itself
//! is looked at, so stronger neighbours hide none.
std::vector<lone_signal> lone_signals(const measurement& window, const spectrum_layout& layout,
                                      const waveform_band& band, double range);

} // namespace gr::kernelsense
