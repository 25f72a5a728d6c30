#pragma once

#include "base/dense.h"

#include <optional>

namespace gr::kernelsense {

//! A wide signal's edge slopes over about this part of its width, as a raised cosine's does.
constexpr index_t width_over_skirt = 12;

//! The stretch of a PSD that a transmitter lifts above the receiver's floor.
struct occupied_band {
    index_t low = 0;       //!< first bin
    index_t high = 0;      //!< one past the last bin
    doubles floor;         //!< the floor under the band and its skirts, and zero elsewhere
    double power = 0;      //!< above the floor
    bool deep = false;     //!< it stands far higher than any receiver's roll-off could put it
    bool flat_top = false; //!< wide, and about level between its edges
};

/*!
 * \brief Finds the band, or nothing if the spectrum could be a receiver's own noise.
 *
 * Receivers colour their noise by several dB too, but smoothly and widely. A transmitter is
 * narrow, or has sharp edges, or stands very high.
 */
std::optional<occupied_band> find_occupied_band(const doubles& power);

} // namespace gr::kernelsense
