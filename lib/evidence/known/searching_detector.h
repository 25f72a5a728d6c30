#pragma once

#include "evidence/detector.h"
#include "evidence/known/repeat_search.h"

namespace gr::kernelsense {

//! Seeks known waveforms with no help, as far as its budget allows. Its statistic is -log p.
class searching_detector : public detector
{
public:
    //! `signal_width` is in Hz, and `range` is how far to search each way.
    searching_detector(known_waveforms known, double signal_width, double range,
                       const calibration& c);

    bool is_affordable() const { return !d_searches.empty(); }

    std::string name() const override { return "known waveform"; }
    role plays() const override { return { true, true, true, !d_known.is_required }; }
    std::unique_ptr<scratch> make_scratch() const override;
    double statistic(const observation& seen, scratch& space) const override;
    std::optional<double> follow(const observation& seen, scratch& space,
                                 const clue& given) const override;
    identity identify(const observation& seen, const scratch& space) const override;
    testimony testify(const scratch& space, double snr) const override;
    double sensitivity(double threshold, bool faded) const override;

private:
    struct findings : scratch {
        explicit findings(const searching_detector& owner);

        baseband extract;
        std::vector<repeat_search::scratch> searches;
        std::optional<repeat_search::scratch> glance;
        const repeat_search* search = nullptr; //!< that found the best peak
        sync_peak peak;
        std::string detail;
        double offset = 0;  //!< Hz
        double highest = 0; //!< the power of any peak
    };

    //! Raises `best`, which is -log p before any allowance for the number of tries.
    void search_by(const repeat_search& s, repeat_search::scratch& space,
                   const Eigen::Ref<const complexes>& x, double& best, findings& found) const;
    double search(const measurement& window, double offset, bool at_a_glance,
                  findings& found) const;
    //! Of one repeat, for a signal that is all of the band's power.
    double full_deflection(std::size_t waveform) const;

    known_waveforms d_known;
    spectrum_layout d_layout;
    double d_range;
    waveform_band d_searched; //!< their band, widened by that
    double d_signal_width;    //!< in view
    index_t d_samples;
    std::vector<repeat_search> d_searches;
    //! Of a single repeat, which is enough for a signal that is known to be strong.
    std::optional<repeat_search> d_glance;
    double d_tries = 0;
};

} // namespace gr::kernelsense
