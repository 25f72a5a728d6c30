#pragma once

#include "noise/lines.h"
#include "noise/noise_recording.h"

namespace gr::kernelsense {

/*!
 * \brief A receiver's noise: its level, colour and spurs.
 *
 * It is a plain value. Scoring reads it afresh for each window, so another model of the same
 * layout can take its place without a new calibration. A noise_tracker keeps it up to date.
 */
struct noise_model {
    floats whitening; //!< one over the noise's PSD without its lines, whose mean is about one
    floats part_whitening; //!< the same for each part, with its weak lines
    //! That PSD with the known spurs in it, which pilots are measured against.
    floats line_floor;
    std::vector<spectral_line> lines; //!< those that are steady, in order of frequency
    //! The logarithm of each part's smooth colour after whitening, or empty if it is not known.
    floats usual_colour;
    //! The mean whitened PSD of recent windows, in slots and without lines, if it is known. It
    //! holds any transmitter too.
    floats ripple;
    double ripple_windows = 0;   //!< how many that is worth
    std::uint64_t revision = 0;  //!< differs whenever that does
    double drift_db = 0;         //!< of the level, since the recording
    std::optional<double> power; //!< of the recording
    double dc_power = 0;
    bool drifts = false;       //!< so that smooth colour and stray lines are no evidence
    bool white = true;         //!< nothing tells it from white Gaussian noise
    double windows = INFINITY; //!< how many it was measured on

    //! White Gaussian noise of unknown power, which never changes.
    explicit noise_model(const spectrum_layout& layout);
    //! Estimated from a recording. If that has no windows, nothing is known of it yet.
    explicit noise_model(noise_recording& recording);

    //! Sets the whitening, and the floor for pilots that goes with it and with the `lines`.
    void set_whitening(floats to, const spectrum_layout& layout);
};

} // namespace gr::kernelsense
