#pragma once

#include "scan/floor.h"
#include "scan/skirts.h"

namespace gr::kernelsense {

//! Raises the power expected in the plane by all that a signal puts there: its own spectrum,
//! and the splatter of its keying.
void claim(scan_plane& plane, const scan_floor& floor, const patch& signal);
//! The same for a seed that is no signal's, so that it is not found again.
void claim(scan_plane& plane, const seed& fleck);

//! Adds the most that the signal is expected to put in each bin, while it stays on.
void add_ceiling(const patch& signal, floats& expected);

} // namespace gr::kernelsense
