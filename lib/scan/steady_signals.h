#pragma once

#include "base/dense.h"

namespace gr::kernelsense {

//! The share of the band, at each end, in which a receiver's own filter may fall away.
constexpr double roll_off_share = 0.11;

//! The mean power of each bin, and how many rows of the plane are behind it.
struct mean_spectrum {
    floats power;
    floats rows;
};

/*!
 * \brief The floor under a spectrum that may hold signals which never went off.
 *
 * Only its shape tells such a signal from the receiver's colour. It either has sharp edges, or
 * stands higher above both its sides than smooth colour of that width does. The floor is drawn
 * straight under it.
 */
mean_spectrum without_steady_signals(const mean_spectrum& measured);

} // namespace gr::kernelsense
