#pragma once

#include "evidence/modulation/lone_signals.h"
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
    modulation_detector(modulation_examples known, const template_header& header,
                        const calibration& c);

    std::string name() const override { return "modulation"; }
    role plays() const override { return { false, false, true, false, true }; }
    std::unique_ptr<scratch> make_scratch() const override;
    //! Of a lone signal that plainly has this modulation, or else zero.
    double statistic(const observation& seen, scratch& space) const override;
    std::optional<double> follow(const observation& seen, scratch& space,
                                 const clue& given) const override;
    identity identify(const observation& seen, const scratch& space) const override;
    testimony testify(const scratch& space, double snr) const override;
    std::string remark(const scratch& space) const override;

private:
    struct comparison {
        double distance = 0; //!< over what is allowed, or NaN if the signal is too weak to tell
        bool is_clear =
            false; //!< it is well above the noise, and like neither noise nor a spur
        bool is_burst = false; //!< a faint one, or one across the band

        bool agrees() const { return distance <= 1 && is_clear; }
    };
    struct findings : scratch {
        findings(const spectrum_layout& layout, const waveform_band& band)
            : extract(layout, band, false)
        {
        }

        baseband extract;
        std::vector<std::pair<double, comparison>>
            unclear; //!< lone signals that may be it, by their centres
        std::optional<comparison> compared;
        std::optional<lone_signal> own_find; //!< unless another feature has measured the same
    };

    //! The share of `noise` in the band at `center` is known only roughly, so the kindest
    //! counts.
    comparison compare(const measurement& window, double center,
                       const std::vector<double>& noises, baseband& extract) const;

    modulation_examples d_known;
    spectrum_layout d_layout;
    double d_range; //!< Hz searched each way
    bool d_roams;
    float d_least_on = 1;
};

//! The share of a band's power that is noise, going by the PSD beside it, if any is in view.
std::optional<double> noise_share(const measurement& window, const spectrum_layout& layout,
                                  double center, double width);

} // namespace gr::kernelsense
