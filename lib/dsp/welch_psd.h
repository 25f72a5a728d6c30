#pragma once

#include "base/dense.h"

namespace gr::kernelsense {

//! Welch's estimate of a recording's PSD, from the lowest frequency up, summing to one.
struct welch_psd {
    doubles power;
    double averages = 0;     //!< independent periodograms behind each bin
    double first_center = 0; //!< Hz, the middle of the first bin
    double bin_width = 0;    //!< Hz

    //! Hann segments of `size` samples, overlapping by half. Those with NaN are left out.
    welch_psd(sample_view samples, double sample_rate, index_t size);

    double frequency(double bin) const { return first_center + bin * bin_width; }
};

//! The largest power of two that is at most `most` and gives a usable number of averages.
index_t resolution_for(std::size_t samples, index_t most);

} // namespace gr::kernelsense
