#pragma once

#include <gnuradio/kernelsense/views.h>

namespace gr::kernelsense {

//! Keeps the band from `low` to `high`, in cycles a sample. The rest becomes noise at the level
//! of the floor, so that the filter's edges are not learned as the signal's.
void pick_band(sample_buffer& samples, double low, double high);

} // namespace gr::kernelsense
