#pragma once

#include "sensing/window_judge.h"

namespace gr::kernelsense {

//! A window_judge with the noise model that it follows from one window to the next.
class tracking_judge
{
public:
    tracking_judge(const std::vector<signal_template>& templates,
                   const sensing_settings& settings, noise_recording& recording,
                   noise_model start);

    //! Judges windows on as many threads as set_threads() allows. Their number, and the way a
    //! stream is cut into calls, change no result.
    void operator()(sample_view windows, double pfa, std::vector<decision>& decisions);
    //! Goes back to the noise model that it was calibrated with.
    void restart();
    double sensitivity_db(double pfa, bool faded) const
    {
        return d_judge.sensitivity_db(pfa, faded);
    }

private:
    sensing_settings d_settings;
    std::size_t d_window;
    const noise_model d_first_model;
    const window_judge d_judge;
    std::optional<noise_tracker> d_tracker;
    std::vector<std::unique_ptr<window_judge::scratch>> d_scratch; //!< for each thread
    std::vector<noise_sample> d_samples; //!< for each window that is judged at once
};

} // namespace gr::kernelsense
