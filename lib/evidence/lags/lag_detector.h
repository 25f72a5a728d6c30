#pragma once

#include "evidence/lags/lag_feature.h"
#include "evidence/lags/lag_fold.h"

#include <map>

namespace gr::kernelsense {

//! Tries each pattern at every phase and clock error. Its statistic is -log p.
class lag_detector : public detector
{
public:
    //! Patterns that do not fit twice in a window are not tried.
    lag_detector(lag_patterns sought, const spectrum_layout& layout);

    struct sighting {
        double neg_log_p;
        double correlation; //!< within the best pattern
    };

    //! Whether the usual pattern is tried. If not, `absent` would rule out only rare ones.
    bool has_trials() const { return !d_trials.empty() && d_trials[0].pattern == 0; }
    //! For learning, which has no noise model.
    sighting measure(const measurement& window) const;

    std::string name() const override { return "lag products"; }
    role plays() const override { return { true, d_sought.confirms, true }; }
    std::unique_ptr<scratch> make_scratch() const override;
    double statistic(const observation& seen, scratch& space) const override;
    std::optional<double> follow(const observation& seen, scratch& space,
                                 const clue& given) const override;
    identity identify(const observation& seen, const scratch& space) const override;
    testimony testify(const scratch& space, double snr) const override;
    double sensitivity(double threshold, bool faded) const override;

private:
    //! One pattern at one clock error, with or without a slip.
    struct trial {
        std::size_t pattern;
        index_t lower_lag;
        index_t upper_lag; //!< one more, if the lag falls between two
        fold_plan plan;    //!< of the first stretch
        double tries;      //!< independent ones, over its share of the false alarms
    };
    struct findings : scratch {
        findings(const spectrum_layout& layout, const waveform_band& band)
            : extract(layout, band, true)
        {
        }

        baseband extract;
        std::map<index_t, lag_sums> sums; //!< by lag
        energy_sums energies;
        lag_fold fold;
        doubles powers; //!< the highest, for each pattern
        const trial* best = nullptr;
        fold_peak peak; //!< of that trial, over the channel's power
    };

    void add_trials(std::size_t pattern, double share);
    double search(const measurement& window, double offset, findings& found) const;
    //! In one stretch, for a signal that is all of the channel's power.
    double full_deflection(const lag_pattern& pattern) const;

    lag_patterns d_sought;
    spectrum_layout d_layout;
    double d_width; //!< Hz of the channel in view
    index_t d_stretches = 1;
    double d_stretch = 0; //!< samples
    std::vector<trial> d_trials;
    std::map<index_t, index_t> d_blocks; //!< for each lag, the samples between its sums
    index_t d_finest_block = Eigen::NumTraits<index_t>::highest();
};

} // namespace gr::kernelsense
