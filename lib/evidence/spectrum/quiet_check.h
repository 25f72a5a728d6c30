#pragma once

#include <gnuradio/kernelsense/sensing.h>

namespace gr::kernelsense {

//! Refuses a noise recording in which the transmitter is plainly on the air.
void require_quiet(sample_view noise, const signal_template& t,
                   const sensing_settings& settings);

} // namespace gr::kernelsense
