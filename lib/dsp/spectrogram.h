#pragma once

#include "dsp/fourier.h"

namespace gr::kernelsense {

//! The power spectrum of Hann frames, from the lowest frequency to the highest.
class frame_spectrum
{
public:
    frame_spectrum(index_t bins, bool iq);

    //! Samples in a frame: a real one takes two for each bin.
    index_t frame() const { return d_frame; }
    //! Averages the whole frames in `samples`. White noise of unit power gives ones.
    void power(sample_view samples, float* out);

private:
    index_t d_bins;
    index_t d_frame;
    fourier d_transform;
    floats d_window;
    floats d_power;
};

void require_bins(std::size_t bins);

//! The spectrum of each `average` frames, in rows. `out` holds count_spectra() of them.
void power_spectra(sample_view samples, std::size_t bins, std::size_t average, float* out);
std::size_t count_spectra(sample_view samples, std::size_t bins, std::size_t average);

} // namespace gr::kernelsense
