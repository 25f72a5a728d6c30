#pragma once

#include "noise/noise_recording.h"

namespace gr::kernelsense {

/*!
 * \brief A receiver's noise: its level, colour, spurs and impulsiveness.
 *
 * It is a plain value. Scoring reads it afresh for each window, so another model of the same
 * layout can take its place without a new calibration.
 */
struct noise_model {
    floats whitening; //!< one over the noise's PSD, whose mean is one
    //! That PSD again, raised around spurs, which may drift. Pilots are measured against it.
    floats line_floor;
    std::optional<double> power; //!< unknown for "white"
    double dc_power = 0;
    bool impulsive = false;    //!< so the front end should blank its impulses
    bool white = true;         //!< nothing tells it from white Gaussian noise
    double windows = INFINITY; //!< how many it was measured on

    //! White Gaussian noise of unknown power.
    explicit noise_model(const spectrum_layout& layout);
    //! Estimated from a recording, or white if that has no windows.
    explicit noise_model(noise_recording& recording);
};

//! A window's measurement beside a noise model: what every detector and check is given.
struct observation {
    const measurement& window;
    const noise_model& noise;
    const floats& whitened_psd;
};

//! `whitened_psd` is scratch space, which the result borrows.
observation observe(const measurement& window, const noise_model& noise, floats& whitened_psd);

//! Observes each window of a recording in turn, and with `overlapping` those between them too.
void replay(noise_recording& recording, const noise_model& noise,
            const std::function<void(const observation&)>& visit, bool overlapping = false);

} // namespace gr::kernelsense
