#pragma once

#include "dsp/periodogram.h"

namespace gr::kernelsense {

//! One row of a spectrogram: the mean PSD of Hann frames, from the lowest frequency up.
class frame_psd
{
public:
    frame_psd(index_t bins, bool iq);

    //! Samples in a frame: a real one takes two for each bin.
    index_t frame() const { return d_periodogram.length(); }
    //! Averages the whole frames in `samples`. White noise of unit power gives ones.
    void power(sample_view samples, float* out);

private:
    periodogram d_periodogram;
};

void require_bins(std::size_t bins);

//! The spectrum of each `average` frames, in rows. `out` holds count_spectra() of them.
void power_spectra(sample_view samples, std::size_t bins, std::size_t average, float* out);
std::size_t count_spectra(sample_view samples, std::size_t bins, std::size_t average);

} // namespace gr::kernelsense
