#pragma once

#include "dsp/fourier.h"

#include <gnuradio/kernelsense/sensing.h>

namespace gr::kernelsense {

//! How a window is cut into transforms, and which of their bins are judged.
struct spectrum_layout {
    bool iq = true;
    index_t length = 0;    //!< samples in a transform
    index_t segments = 0;  //!< transforms in a window
    index_t first_bin = 0; //!< counted from DC, so it may be negative
    index_t bins = 0;
    double bin_width = 0; //!< Hz

    spectrum_layout(const sensing_settings& settings, index_t samples,
                    index_t longest_transform, bool is_iq);

    bool is_whole_band() const { return bins == (iq ? length : length / 2); }
    double low_edge() const { return (first_bin - 0.5) * bin_width; }
    double width() const { return bins * bin_width; }
};

//! A window's periodogram, averaged over its segments, from the lowest bin to the highest.
class spectrometer
{
public:
    explicit spectrometer(const spectrum_layout& layout);

    const spectrum_layout& layout() const { return d_layout; }
    //! Turns down the blocks of samples that are far louder than those around them.
    void blank_impulses() { d_blanking = true; }
    //! Asks to keep the complex values of some bins. Returns the number of that excerpt.
    std::size_t keep(index_t first_bin, index_t count);

    void measure(sample_view centered);
    //! Scaled so that its mean over the whole band is the window's power.
    const floats& power() const { return d_power; }
    //! One row for each segment, scaled like power().
    const matrix<std::complex<float>>& excerpt(std::size_t number) const
    {
        return d_excerpts[number].values;
    }

private:
    struct kept_bins {
        index_t first;
        matrix<std::complex<float>> values;
    };

    void load(sample_view segment);

    spectrum_layout d_layout;
    fourier d_transform;
    floats d_taper;
    bool d_blanking = false;
    floats d_power;
    floats d_segment_power;
    std::vector<kept_bins> d_excerpts;
};

} // namespace gr::kernelsense
