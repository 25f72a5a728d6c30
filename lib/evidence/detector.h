#pragma once

#include "noise/observer.h"
#include "stats/tail_law.h"

#include <gnuradio/kernelsense/features.h>

namespace gr::kernelsense {

//! What a detector is calibrated with. None of it outlives the calibration.
struct calibration {
    const sensing_settings& settings;
    noise_recording& recording;
    const noise_model& noise;

    const front_end& through() const { return recording.through(); }
    const spectrum_layout& layout() const { return through().layout(); }
};

//! A refusal of one feature that has nothing in view. The template's others may still serve.
class out_of_view : public std::invalid_argument
{
public:
    using std::invalid_argument::invalid_argument;
};

//! Hz of carrier offset searched each way, with the default filled in.
double search_range(const template_header& header, const sensing_settings& settings);

//! Whether a detected signal is the template's transmitter, and what was measured of it.
struct identity {
    bool fits = true;           //!< false if it is plainly another signal
    bool pilot_matches = false; //!< it has the template's pilot, at the right strength
    double log_likelihood = 0;  //!< of the best fit, over that of noise alone
    double snr_db = NAN;
    double carrier_offset = NAN; //!< Hz
    bool pilot_only = false;
    bool has_carrier = false; //!< a pilot gave that offset, to within half a bin
    double least_snr = 0;     //!< a ratio: what its errors leave of the SNR
    bool confirmed = false;   //!< the waveform itself was seen
    double margins = NAN; //!< how far its modulation is from the template's, if that is clear
    std::string detail;
};

//! What a feature is told when it is asked to look where another found the signal.
struct clue {
    const identity& lead;
    bool is_scored; //!< it has searched this window already
    double enough;  //!< the statistic that would confirm the signal
};

//! What a feature says of a detected signal that has not been confirmed.
enum class testimony {
    lacking, //!< the transmitter would have shown it by now
    unsure,
    agrees, //!< so plainly that the spectrum, which neighbours and echoes bend, has no say
};

//! What a detector is good for.
struct role {
    bool detects = true;   //!< it finds weak signals, so it may be a template's only feature
    bool confirms = false; //!< what it finds, no other kind of transmitter has
    bool normalises_itself = false; //!< its statistic is -log p, in any noise
    bool is_optional = false;       //!< some of the template's transmitters do not send it
    bool stands_by = false;         //!< it finds only strong signals that neighbours hide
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

    //! Of its kind of evidence, for a person to read.
    virtual std::string name() const { return "frames"; }
    virtual role plays() const { return {}; }
    virtual std::unique_ptr<scratch> make_scratch() const = 0;
    //! Larger is more like the transmitter. `space` must come from make_scratch().
    virtual double statistic(const observation& /*seen*/, scratch& /*space*/) const
    {
        return 0;
    }
    //! The law of statistic() in a model of the noise.
    virtual tail_law null_law(const calibration& /*c*/) const { return {}; }
    //! For a window that was detected, from the scratch space that its statistic() left.
    virtual identity identify(const observation& /*seen*/, const scratch& /*space*/) const
    {
        return {};
    }
    //! Looks where another feature found the signal, and gives its statistic there. It gives
    //! nothing if it cannot, or if it has scored the window already and that is no news.
    virtual std::optional<double> follow(const observation& /*seen*/, scratch& /*space*/,
                                         const clue& /*given*/) const
    {
        return {};
    }
    //! After that, for a signal of at least this SNR.
    virtual testimony testify(const scratch& /*space*/, double /*snr*/) const
    {
        return testimony::unsure;
    }
    //! What it found, for a person to read, if that is not a p-value.
    virtual std::string remark(const scratch& /*space*/) const { return {}; }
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
