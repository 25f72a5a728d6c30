#pragma once

#include "noise/observer.h"

#include <array>

namespace gr::kernelsense {

//! dB: a window's power over the noise's, or NaN if that is unknown.
double level_db(const observation& seen);
//! A window far under the noise's level has lost its gain or antenna, and cannot be judged.
bool is_too_quiet(const observation& seen);
//! Whether the floor is within drift of the model's, whatever signals stand on it.
bool has_steady_floor(const observation& seen);

//! Tells `other` from `absent`: whether a window is plainly not the noise, in level or shape.
class noise_check
{
public:
    //! `site_noise` allows for level and smooth colour that the recording did not have.
    noise_check(noise_recording& recording, const noise_model& noise, bool site_noise);

    //! cause::louder, cause::shape, or cause::none.
    cause departure(const observation& seen) const;

private:
    static constexpr std::size_t resolutions = 3;
    using peak_ratios = std::array<double, resolutions>;

    bool is_louder(const observation& seen) const;
    //! At each resolution, the highest part of the band over the floor.
    peak_ratios peaks(const floats& whitened_psd) const;

    bool d_whole_band;
    double d_louder_db;
    double d_strongest_spur = 0; //!< over the noise's power: a stronger new line is a signal
    std::array<index_t, resolutions> d_parts{}; //!< finest first; each divides the one before
    peak_ratios d_limits{};
};

} // namespace gr::kernelsense
