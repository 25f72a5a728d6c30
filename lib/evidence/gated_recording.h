#pragma once

#include <gnuradio/kernelsense/views.h>

#include <optional>

namespace gr::kernelsense {

constexpr std::size_t gate_size = 1024;     //!< samples, whose power is then known to 3%
constexpr std::size_t least_samples = 2048; //!< to learn from

//! A recording with its offset removed, and with silence wherever the transmitter was off.
struct gated_recording {
    sample_buffer samples;
    std::vector<bool> on; //!< for each gate
    std::size_t samples_on = 0;
    std::size_t longest_burst = 0;
    double power = 0;    //!< while on
    sample_buffer quiet; //!< some of what was there while it was off
    double center = 0;   //!< Hz: the middle of the signal, once its spectrum has been learned
    double width = 0;    //!< Hz that hold 99% of it, likewise

    //! The stretch of at most so many samples in which the transmitter is on for longest.
    sample_view busiest(std::size_t most) const;
    //! The median length of its bursts, if gaps under `least_gap` are within them. Nothing, if
    //! there is only one and no end of it is in view.
    std::optional<std::size_t> usual_burst(std::size_t least_gap) const;
};

gated_recording gate(sample_buffer all);

} // namespace gr::kernelsense
