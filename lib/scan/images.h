#pragma once

#include "scan/floor.h"
#include "scan/outline.h"

namespace gr::kernelsense {

//! Takes out of the plane the images that an imbalance of I and Q makes of strong signals.
class image_canceller
{
public:
    //! Where it cannot measure an image, it claims one as strong as the last that it could.
    void operator()(scan_plane& plane, const scan_floor& floor, const outline& source);

private:
    void cancel(scan_plane& plane, const scan_floor& floor, const box& source);

    float d_ratio = 0; //!< of the powers
};

} // namespace gr::kernelsense
