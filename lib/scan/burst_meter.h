#pragma once

#include "scan/burst.h"
#include "scan/skirts.h"

namespace gr::kernelsense {

//! Measures a patch on its own samples, which show far more than the plane's cells do.
class burst_meter
{
public:
    burst_meter(const scan_plane& plane, const scan_floor& floor, channeliser& channels,
                patience_limits limits)
        : d_plane(plane), d_floor(floor), d_limits(limits), d_channels(channels)
    {
    }

    //! The patch must not be claimed yet. It may hold several bursts. If it continues one whose
    //! band is `known`, that stands, and its looks are not measured again.
    std::vector<burst> operator()(const patch& signal, const occupancy* known);

private:
    //! Some frames of a patch, and whether it is on beyond them.
    struct stretch {
        span frames;
        bool was_on;
        bool stays_on;
    };

    //! Refines `band`, if it is narrow and `may_refine`.
    std::vector<burst> pulses_of(const patch& signal, stretch part, occupancy& band,
                                 bool may_refine);
    //! The same for a signal whose rows show it to be on throughout, so only its ends are read.
    std::vector<burst> pulses_at_ends(const patch& signal, stretch whole, occupancy band);
    void drop_doubtful(std::vector<burst>& bursts, double continued_at) const;
    fingerprint fingerprint_of(const burst& b, span frames);

    const scan_plane& d_plane;
    const scan_floor& d_floor;
    patience_limits d_limits;
    channeliser& d_channels;
};

} // namespace gr::kernelsense
