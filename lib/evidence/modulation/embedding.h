#pragma once

#include "base/dense.h"

namespace gr::kernelsense {

constexpr index_t embedding_lags = 6; //!< 1, 2, 4, and so on to 32 samples
constexpr index_t embedding_size = 4 * embedding_lags + 1;
constexpr index_t on_share = embedding_size - 1; //!< its place
constexpr index_t least_embedded = 96;           //!< samples

/*!
 * \brief How a signal's envelope and instantaneous frequency are distributed.
 *
 * It is a mean embedding under a quartic kernel. At each lag it has the first two harmonics of
 * the turn of phase, how alike two turns in a row are, and how alike the envelope is. Last
 * comes the share of the time for which the signal is on. All lie from 0 to 1. None depends on
 * the level or the carrier offset, and Gaussian noise of a known power can be taken out of
 * each.
 */
using embedding = Eigen::Array<float, embedding_size, 1>;

//! The parts of an embedding, each of which has a value for every lag.
enum embedding_part { first_harmonic, second_harmonic, smoothness, envelope_likeness };

inline auto part_of(const embedding& whole, embedding_part part)
{
    return whole.segment<embedding_lags>(part * embedding_lags);
}

//! By how much each value differs from an example's. Being on for less of a window does not.
inline embedding departure(const embedding& own, const embedding& example)
{
    embedding by = own - example;
    by[on_share] = std::max(0.0F, by[on_share]);
    return by;
}

//! OFDM and the like are Gaussian, and echoes change their spectra as much as a stranger would.
bool is_gaussian(const embedding& own);
//! Its envelope and frequency are both still, as any spur's are.
bool is_bare_carrier(const embedding& own);

//! The moments behind an embedding, of samples whose noise is white.
class modulation_moments
{
public:
    struct estimate {
        embedding mean;
        embedding variance; //!< that the noise gives it
    };

    explicit modulation_moments(const Eigen::Ref<const complexes>& x);

    //! Without noise of this share of the power. Nothing, if too little is left to tell.
    std::optional<estimate> without(double noise) const;

private:
    index_t d_size;
    double d_fourth; //!< at unit power, as the rest are
    embedding d_moments;
};

} // namespace gr::kernelsense
