#pragma once

#include "base/dense.h"
#include "simd/simd.h"

namespace gr::kernelsense {

//! Floats in the blocks whose energies show impulses.
constexpr index_t blanker_block = simd::energy_block;

/*!
 * \brief Turns down the impulses of `background` in `samples`, and in its block `energies`.
 *
 * The background is the samples themselves, or what is left of them without their strong
 * signals, which would hide impulses and be splattered by blanking. An impulse is short, far
 * louder than what is on both sides of it, and as broad as the noise: a burst with a spectrum
 * of its own may be the transmitter, and is kept. Returns whether there was any.
 */
bool blank_impulses(sample_view background, Eigen::Map<floats> energies, float* samples);

//! The mean square of the blocks' level over the square of its mean, or one if it is steady.
double unevenness_of(const Eigen::Map<floats>& energies);

} // namespace gr::kernelsense
