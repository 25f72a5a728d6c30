#pragma once

#include "noise/noise_check.h"
#include "noise/noise_tracker.h"
#include "sensing/detection.h"

#include <gnuradio/kernelsense/decision.h>

namespace gr::kernelsense {

//! What these templates' features ask of the front end.
front_end_needs needs_of(const std::vector<signal_template>& templates);

/*!
 * \brief Takes one window through measurement, detection and identity, to a state.
 *
 * It does not change once calibrated, so threads share it, and the noise model and the
 * false-alarm rate may differ from one window to the next.
 */
class window_judge
{
public:
    struct scratch {
        explicit scratch(const window_judge& owner);

        front_end::scratch measuring;
        observer observe;
        std::vector<template_test::scratch> tests;
    };

    window_judge(const std::vector<signal_template>& templates, const calibration& c);

    //! Fills in `sample`, if there is one, for a tracker.
    decision operator()(sample_view window, const noise_model& noise, double pfa,
                        scratch& space, noise_sample* sample = nullptr) const;
    const spectrum_layout& layout() const { return d_front_end.layout(); }
    const footprint& transmitters() const { return d_transmitters; }
    //! Of the first template.
    double sensitivity_db(double pfa, bool faded) const;

private:
    //! What one template must reach, for `pfa` to hold over them all.
    double needed_neg_log_p(double pfa) const;
    void detect(const observation& seen, double pfa, scratch& space, decision& d) const;

    front_end d_front_end;
    bool d_site_noise;
    bool d_explains;
    footprint d_transmitters;
    noise_check d_noise_check;
    std::vector<template_test> d_tests;
};

} // namespace gr::kernelsense
