#pragma once

#include <gnuradio/kernelsense/signal_template.h>

namespace gr::kernelsense {

//! Sends its samples in a loop. With none, it sends Gaussian noise with the template's PSD, and
//! the template's lines as steady tones.
struct transmitter {
    signal_template waveform;
    double frequency = 0; //!< Hz
    double snr_db = 0;    //!< against the noise in `width`
    double width = 6e6;   //!< Hz: its channel, outside which it sends nothing
    double period = 0;    //!< s: if not 0, it is on for the second half of each period
    std::shared_ptr<const sample_buffer> samples{}; //!< IQ
    double sample_rate = 0;                         //!< of those
};

struct radio_scene {
    std::vector<transmitter> transmitters;
    bool antenna = true;      //!< without it, there is only the receiver's own noise
    double site_noise_db = 2; //!< how far the antenna lifts the floor, give or take half
    double tuning_error_ppm = 50;
    double settle = 0.004;        //!< s between a retune's tag and good samples
    double overflow_interval = 1; //!< mean s between overflows, or 0 for none
    bool flaws = true;            //!< DC, spurs and roll-off
    bool obeys = true;            //!< false is a radio that ignores its commands
    std::uint64_t seed = 0;
};

} // namespace gr::kernelsense
