#pragma once

#include "scan/outline.h"

namespace gr::kernelsense {

//! An outline with all that belongs to it: its skirts, and the products that keep time with it.
struct patch : outline {
    floats spectrum; //!< its mean excess in each bin of the plane
    span reach;      //!< the bins in which that is not zero
    span band;       //!< those of them that are not products which stand apart
    span margined;   //!< its rows, and the one at each end that its edges reach into
    floats envelope; //!< the core's level in each of those, over its mean
};

//! `earlier` is the patch that it continues, if any.
patch with_skirts(const scan_plane& plane, const outline& core, const patch* earlier);

} // namespace gr::kernelsense
