#pragma once

#include "noise/measurement.h"

namespace gr::kernelsense {

//! From the first to the last sample at which a window is loud. That is all of it, unless its
//! power plainly steps.
span loud_part(sample_view window);

} // namespace gr::kernelsense
