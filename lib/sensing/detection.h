#pragma once

#include "evidence/feature.h"

#include <gnuradio/kernelsense/signal_template.h>

namespace gr::kernelsense {

//! The features of a template that detect it: all, unless one is a method of its own.
std::vector<const feature*> detecting_features(const signal_template& t);

//! Whether the windows of these settings are long and wide enough to detect it at all.
bool can_show(const signal_template& t, const sensing_settings& settings);

/*!
 * \brief One template's detectors, each with its null law.
 *
 * Detection and identity are separate steps. The first asks whether a window is too like the
 * transmitter to be noise. Only then does the second ask whether it is that transmitter.
 */
class template_test
{
public:
    //! What one detector made of the latest window.
    struct finding {
        std::unique_ptr<detector::scratch> space;
        std::optional<double> neg_log_p; //!< if it has looked
        const char* remark = "";         //!< for explanation()
    };
    using scratch = std::vector<finding>;

    struct detection {
        double neg_log_p = 0;    //!< for all of the features together
        double statistic = 0;    //!< of the leading feature
        std::size_t leading = 0; //!< the one with the least p-value
    };

    template_test(const signal_template& t, const calibration& c);

    const std::string& name() const { return d_name; }
    //! The middle and the width of its signal, in Hz.
    std::pair<double, double> band() const { return d_band; }
    scratch make_scratch() const;

    //! If any feature's statistic is not finite, that is the result's.
    detection detect(const observation& seen, scratch& space) const;
    /*!
     * \brief After detect(), for a window that reached the `needed` -log p.
     *
     * A signal that shows the template's waveform is the transmitter. Any other is not, if it
     * lacks what must show at its SNR, or has a spectrum that plainly differs.
     */
    identity identify(const observation& seen, scratch& space, const detection& found,
                      double needed) const;
    //! What each kind of evidence said of the latest window.
    std::string explanation(const scratch& space) const;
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
        tail_law correction;      //!< of the model's -log p, where the recording contradicts it
        double share = 0;         //!< of the false alarms. With none, it is only for identity.
        double confirm_share = 0; //!< of the false confirmations
    };

    void share_false_alarms(bool deep);
    //! What the features that detected the signal say of it, and whether none objects.
    identity describe(const observation& seen, scratch& space, const detection& found,
                      double needed) const;
    //! Adds to `whole` what the first feature to see the waveform itself says, if any does.
    void confirm(const observation& seen, scratch& space, double needed, identity& whole) const;

    std::string d_name;
    std::pair<double, double> d_band;
    std::vector<calibrated_detector> d_detectors;
};

} // namespace gr::kernelsense
