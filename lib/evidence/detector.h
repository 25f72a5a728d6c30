#pragma once

#include "noise/noise_model.h"
#include "stats/tail_law.h"

namespace gr::kernelsense {

//! What a matcher is calibrated with. The observer outlives the matcher.
struct calibration {
    const sensing_settings& settings;
    const noise_windows& noise;
    const noise_profile& profile;
    observer& window;
};

//! One method of scoring the observer's window against one template.
class matcher
{
public:
    virtual ~matcher() = default;

    //! Larger is more like the transmitter.
    virtual double statistic() = 0;
    //! The law of statistic() in a model of the noise.
    virtual tail_law null_law(const calibration& c) = 0;
    //! For a window that passed the threshold: fills in what the method can say of the signal.
    //! Returns the log-likelihood of its best fit, or nothing if it is plainly another signal.
    virtual std::optional<double> describe(decision& /*d*/) { return 0; }
    //! The SNR, as a ratio, at which nine windows in ten pass `threshold`, or NaN if unknown.
    virtual double sensitivity(double /*threshold*/, bool /*faded*/) { return NAN; }
};

std::unique_ptr<matcher> make_spectral_matcher(const signal_template& t, const calibration& c);
//! KFTM, FTM and the baselines.
std::unique_ptr<matcher> make_frame_matcher(const signal_template& t, const calibration& c);

} // namespace gr::kernelsense
