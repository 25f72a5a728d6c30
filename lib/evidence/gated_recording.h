#pragma once

#include <gnuradio/kernelsense/views.h>

namespace gr::kernelsense {

constexpr std::size_t gate_size = 1024;     //!< samples, whose power is then known to 3%
constexpr std::size_t least_samples = 2048; //!< to learn from

//! A recording with its offset removed, and with silence wherever the transmitter was off.
struct gated_recording {
    sample_buffer samples;
    std::vector<bool> on; //!< for each gate
    std::size_t samples_on = 0;
    std::size_t longest_burst = 0;
    double power = 0; //!< while on
};

gated_recording gate(sample_buffer all);

} // namespace gr::kernelsense
