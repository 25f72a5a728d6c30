#pragma once

#include "noise/observer.h"
#include "stats/tail_law.h"

namespace gr::kernelsense {

//! What a detector is calibrated with. None of it outlives the calibration.
struct calibration {
    const sensing_settings& settings;
    noise_recording& recording;
    const noise_model& noise;

    const front_end& through() const { return recording.through(); }
    const spectrum_layout& layout() const { return through().layout(); }
};

//! Whether a detected signal is the template's transmitter, and what was measured of it.
struct identity {
    bool fits = true;           //!< false if it is plainly another signal
    bool pilot_matches = false; //!< it has the template's pilot, at the right strength
    double log_likelihood = 0;  //!< of the best fit, over that of noise alone
    double snr_db = NAN;
    double carrier_offset = NAN; //!< Hz
    bool pilot_only = false;
};

/*!
 * \brief One feature of a template, laid over one receiver's windows.
 *
 * It does not change once made, so threads share it. Each brings its own scratch space.
 */
class detector
{
public:
    struct scratch {
        virtual ~scratch() = default;
    };

    virtual ~detector() = default;

    virtual std::unique_ptr<scratch> make_scratch() const = 0;
    //! Larger is more like the transmitter. `space` must come from make_scratch().
    virtual double statistic(const observation& seen, scratch& space) const = 0;
    //! The law of statistic() in a model of the noise.
    virtual tail_law null_law(const calibration& c) const = 0;
    //! For a window that was detected, from the scratch space that its statistic() left.
    virtual identity identify(const observation& /*seen*/, const scratch& /*space*/) const
    {
        return {};
    }
    //! The SNR, as a ratio, at which nine windows in ten pass `threshold`, or NaN if unknown.
    virtual double sensitivity(double /*threshold*/, bool /*faded*/) const { return NAN; }
    //! How many times more than that a window needs, for its own noise. After statistic().
    virtual double handicap(const observation& /*seen*/, const scratch& /*space*/) const
    {
        return 1;
    }
    //! Marks where the transmitter may lie, so that it is not learned as noise.
    virtual void add_footprint(footprint& /*transmitters*/) const {}
};

} // namespace gr::kernelsense
