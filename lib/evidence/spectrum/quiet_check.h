#pragma once

#include <gnuradio/kernelsense/features.h>
#include <gnuradio/kernelsense/sensing_settings.h>

namespace gr::kernelsense {

//! Throws unusable_noise if the transmitter is plainly on the air in a noise recording.
void require_quiet(sample_view noise, const template_header& header, const signature& shape,
                   const sensing_settings& settings);

} // namespace gr::kernelsense
