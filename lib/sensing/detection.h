#pragma once

#include "evidence/feature.h"

#include <gnuradio/kernelsense/signal_template.h>

namespace gr::kernelsense {

//! The features of a template that detect it: all, unless one is a method of its own.
std::vector<const feature*> detecting_features(const signal_template& t);

/*!
 * \brief One template's detectors, each with its null law.
 *
 * Detection and identity are separate steps. The first asks whether a window is too like the
 * transmitter to be noise. Only then does the second ask whether it is that transmitter.
 */
class template_test
{
public:
    using scratch = std::vector<std::unique_ptr<detector::scratch>>;

    struct detection {
        double neg_log_p = 0;    //!< for all of the features together
        double statistic = 0;    //!< of the leading feature
        std::size_t leading = 0; //!< the one with the least p-value
    };

    template_test(const signal_template& t, const calibration& c);

    const std::string& name() const { return d_name; }
    scratch make_scratch() const;

    //! If any feature's statistic is not finite, that is the result's.
    detection detect(const observation& seen, scratch& space) const;
    //! After detect(). The signal must fit every feature, and the leading one describes it.
    identity identify(const observation& seen, const scratch& space,
                      const detection& found) const;
    //! The statistic of one feature that by itself would reach `neg_log_p`.
    double threshold(std::size_t feature, double neg_log_p) const;
    //! The SNR, as a ratio, that its most sensitive feature needs for that, or NaN if unknown.
    double sensitivity(double neg_log_p, bool faded) const;
    //! The same for a steady signal, in the noise of one window.
    double sensitivity_in(const observation& seen, const scratch& space,
                          double neg_log_p) const;
    void add_footprint(footprint& transmitters) const;

private:
    struct calibrated_detector {
        std::unique_ptr<detector> method;
        tail_law model;
        tail_law correction; //!< of the model's -log p, where the recording contradicts it
    };

    std::string d_name;
    std::vector<calibrated_detector> d_detectors;
};

} // namespace gr::kernelsense
