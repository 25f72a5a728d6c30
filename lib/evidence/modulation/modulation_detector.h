#pragma once

#include "evidence/modulation/modulation_feature.h"

namespace gr::kernelsense {

/*!
 * \brief Compares a detected signal's embedding with the nearest of a template's examples.
 *
 * The distance is an MMD in which each value counts against what the transmitter's own
 * variation and the noise allow it. One that is far off is enough, and so are many together.
 */
class modulation_detector : public detector
{
public:
    modulation_detector(modulation_examples known, const spectrum_layout& layout);

    std::string name() const override { return "modulation"; }
    role plays() const override { return { false, false, true }; }
    std::unique_ptr<scratch> make_scratch() const override;
    std::optional<double> follow(const observation& seen, scratch& space, const identity& lead,
                                 bool is_scored) const override;
    testimony testify(const scratch& space, double snr) const override;
    std::string remark(const scratch& space) const override;

private:
    struct findings : scratch {
        findings(const spectrum_layout& layout, const waveform_band& band)
            : extract(layout, band, false)
        {
        }

        baseband extract;
        double distance = 0; //!< over what is allowed, or NaN if the signal is too weak to tell
        bool is_clear = false; //!< the noise allowed it little
        bool is_uneven = false;
    };

    modulation_examples d_known;
    spectrum_layout d_layout;
    float d_least_on = 1;
};

//! The share of a band's power that is noise, going by the PSD beside it, if any is in view.
std::optional<double> noise_share(const measurement& window, const spectrum_layout& layout,
                                  double center, double width);

} // namespace gr::kernelsense
