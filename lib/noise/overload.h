#pragma once

#include "base/dense.h"

namespace gr::kernelsense {

/*!
 * \brief The share of the I and Q values that a converter clipped, or zero if it did not.
 *
 * Clipping piles values up at a rail: more have the extreme value than the next one in. Coarse
 * quantisation alone, as by a converter of two bits, does not.
 */
double clipped_share(sample_view samples);

//! Fewer values than this at the extremes may be chance.
constexpr std::size_t least_clipped = 8;

//! The most power, over a signal's own, that clipping this share of its values puts elsewhere.
//! A square wave puts a fifth there, and Gaussian noise less than this at every share.
inline double most_distortion(double clipped) { return clipped / 4; }

} // namespace gr::kernelsense
