#pragma once

#include "dsp/fourier.h"

namespace gr::kernelsense {

//! The weights of a segment's floats. IQ has each weight twice.
struct window_function {
    floats weights; //!< of the whole segment, or else of a ramp at each of its ends
    float gain = 1; //!< of a segment that has only ramps
};

struct periodogram_settings {
    index_t length = 0; //!< samples in a segment
    bool iq = true;
    window_function window;
    index_t first_bin = 0; //!< counted from DC, so it may be negative
    index_t bins = 0;
    index_t hop = 0; //!< samples between segments; 0 means `length`
    //! Removes each segment's mean, and leaves out segments that are silent or hold NaN.
    bool detrend = false;
    index_t kept_segments = 1; //!< how many segments' complex bins spectra() holds
};

//! The sum of abs(FFT(window * segment))^2 over the segments of some samples. Every PSD in the
//! module is one of these. It holds FFT buffers, so each thread needs its own.
class periodogram
{
public:
    explicit periodogram(periodogram_settings settings);

    index_t length() const { return d_settings.length; }
    index_t bins() const { return d_settings.bins; }
    //! Writes bins() sums, and returns how many segments are in them. T is float or double.
    template <class T>
    index_t sum(sample_view samples, T* out);
    //! The complex bins of the last sum(), from DC up, with a row for each kept segment.
    rows_view<std::complex<float>> spectra() const { return d_transform.outputs(); }
    std::complex<float>* first_spectrum() { return d_transform.first_output(); }

private:
    // A short segment takes only tens of nanoseconds, so calls would show.
    [[gnu::always_inline]] inline void apply_window(sample_view segment);
    [[gnu::always_inline]] inline void transform(index_t row, float* power);

    periodogram_settings d_settings;
    fourier d_transform;
    floats d_power;
};

} // namespace gr::kernelsense
