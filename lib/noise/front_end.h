#pragma once

#include "dsp/periodogram.h"

namespace gr::kernelsense {

//! Holds one window with its offset removed, and what every method measures of it.
class observer
{
public:
    //! A template whose frames skip samples is shown only the samples in its frames.
    observer(const sensing_settings& settings, const signal_template& t, bool iq);

    //! Returns why the window cannot be judged, or nullptr.
    const char* load(sample_view window);
    //! Fills in the spectrum, after load().
    void measure() { d_spectrum.measure(samples()); }

    std::size_t window() const { return d_window; }
    sample_view samples() const { return { d_samples.data(), d_size, d_iq }; }
    //! Of the band that is judged, without DC. For part of a band it needs measure().
    double power() const;
    double dc_power() const { return d_dc_power; }
    spectrometer& spectrum() { return d_spectrum; }
    const spectrometer& spectrum() const { return d_spectrum; }

private:
    bool d_iq;
    std::size_t d_window;
    std::size_t d_frame;
    std::size_t d_hop;
    std::size_t d_size;
    volk::vector<float> d_samples;
    double d_power = 0;
    double d_dc_power = 0;
    spectrometer d_spectrum;
};

} // namespace gr::kernelsense
