#pragma once

#include "evidence/detector.h"
#include "noise/noise_check.h"

namespace gr::kernelsense {

//! Calibrates a matcher for each template, and turns their scores into a state.
class window_judge
{
public:
    //! A `twin` that was built from the same arguments lends its null laws, the slow part.
    window_judge(const std::vector<signal_template>& templates, const noise_source& noise,
                 const sensing_settings& settings, bool iq, const window_judge* twin = nullptr);

    decision operator()(sample_view window);
    double sensitivity_db(bool faded);

private:
    struct null_laws {
        tail_law model;
        tail_law correction;
    };
    struct candidate {
        std::string name;
        std::unique_ptr<matcher> method;
        null_laws laws;
    };

    null_laws calibrate(matcher& method, const calibration& c);

    double threshold_of(const candidate& c) const
    {
        return c.laws.model.statistic_at(c.laws.correction.statistic_at(d_needed_surprise));
    }
    bool is_louder(double level_db) const;

    observer d_window;
    noise_windows d_noise; //!< its samples are borrowed, for the constructor only
    noise_profile d_profile;
    shape_check d_shape;
    std::vector<candidate> d_candidates;
    double d_needed_surprise;
    bool d_site_noise;
};

} // namespace gr::kernelsense
