#pragma once

#include "scan/floor.h"

#include <map>

namespace gr::kernelsense {

//! Part of the plane's band as IQ samples, whitened, and with stronger signals turned down.
struct channel {
    complexes samples;  //!< whose noise has a power of one
    floats trust;       //!< for each hop: how much of the band stronger signals left alone
    index_t size = 0;   //!< bins in the transform that made it, so samples in a row
    index_t centre = 0; //!< the bin of the plane that is at zero frequency

    double noise_bins = 0; //!< how many bins' noise it lets through
};

//! Turns frames of the plane back into samples, by overlap and add.
class channeliser
{
public:
    channeliser(const scan_plane& plane, const scan_floor& floor)
        : d_plane(plane), d_floor(floor)
    {
    }

    //! The samples from the centre of the first of `frames` to that of the last. They hold
    //! these `bins`, which fade out over `taper` more on each side. `level` is the wanted
    //! signal's.
    channel operator()(span frames, span bins, index_t taper, double level);
    //! Transforms of one size are planned once.
    fourier& transform(index_t size, fourier::direction kind);

private:
    const scan_plane& d_plane;
    const scan_floor& d_floor;
    std::map<std::pair<index_t, fourier::direction>, fourier> d_transforms;
};

//! The least power of two that is `least` or more.
index_t power_of_two_from(double least);

} // namespace gr::kernelsense
