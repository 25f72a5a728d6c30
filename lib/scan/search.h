#pragma once

#include "scan/burst_meter.h"
#include "scan/images.h"

namespace gr::kernelsense {

/*!
 * \brief Explains the new rows of a plane as signals, the densest first.
 *
 * Each is outlined, measured and then claimed, so that what it puts in the plane is no evidence
 * for the next.
 */
class plane_search
{
public:
    plane_search(scan_plane& plane, box_ladder& ladder, index_t floor_patience,
                 patience_limits limits);

    //! Seeds are sought up to a block before the last row, so that each can be measured.
    std::vector<burst> advance(bool is_last);
    index_t searched() const { return d_searched; }

private:
    struct open_signal {
        patch latest;
        occupancy band;
        int age = 0; //!< searches through which it has been on without a break
    };

    void take(const outline& found, const open_signal* earlier);
    void measure_and_claim(patch own, const open_signal* earlier);
    //! Takes a line that stands far above the rest of a core, if there is one.
    std::optional<outline> intruder_in(const patch& signal);
    void take_seeds(const std::vector<seed>& seeds);
    void follow_open(double down_to);
    bool is_receivers_own(const burst& b) const;

    scan_plane& d_plane;
    box_ladder& d_ladder;
    scan_floor d_floor;
    image_canceller d_cancel_image;
    channeliser d_channels;
    burst_meter d_measure;
    index_t d_whitened = 0;
    index_t d_searched = 0;
    std::vector<open_signal> d_open;    //!< in the rows so far
    std::vector<open_signal> d_waiting; //!< to be followed into the new rows, the densest last
    std::vector<box> d_taken;           //!< since the ladder was last climbed
    std::vector<burst> d_found;
};

} // namespace gr::kernelsense
