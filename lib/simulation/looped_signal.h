#pragma once

#include "dsp/fourier.h"

#include <functional>

namespace gr::kernelsense {

//! Samples that a transmitter sends over and over, as a receiver at any tuning and rate hears
//! them.
class looped_signal
{
public:
    looped_signal(const sample_buffer& samples, double sample_rate);

    //! It is `offset` Hz up. `gain` is of the power, by Hz from the receiver's centre.
    void tune(double offset, double sample_rate, const std::function<double(double)>& gain,
              double start_share);
    void add_to(Eigen::Ref<complexes> block);

private:
    complexes d_bins; //!< whose powers sum to one
    double d_seconds;
    std::optional<fourier> d_backward;
    index_t d_next = 0;
};

} // namespace gr::kernelsense
