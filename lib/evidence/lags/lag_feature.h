#pragma once

#include "evidence/baseband.h"
#include "evidence/feature.h"

namespace gr::kernelsense {

//! For `length` samples in every `period`, the signal is like itself `lag` samples later. A
//! cyclic prefix does that, and so does a repeated preamble. Samples are the channel's.
struct lag_pattern {
    std::string name; //!< what a decision's `detail` calls it
    index_t lag = 0;
    double period = 0;
    double length = 0;
    double correlation = 1; //!< with no noise, if it is less than a perfect copy's
    double prior = 1;       //!< its share of the false alarms, against the other patterns
    double slip = 0;        //!< a gap that may come once in a window, as between frames
};

constexpr double worst_clock_error = 1e-2;

//! The patterns of which a transmitter has at least one. The first is the usual one.
struct lag_patterns {
    waveform_band band;
    std::vector<lag_pattern> patterns;
    double clock_error = 0; //!< of the periods and lags, as a ratio each way
    double coherence = 0;   //!< s for which a period keeps its phase, or 0 for ever
    double window = 0;      //!< s that a default window should last
    bool confirms = true;   //!< false if other standards have the same patterns
    bool steady = false;    //!< it is sent without a pause, so every period has the pattern
};

//! Periodic lag products: the part of the quadratic kernel's x x^H that varies with time.
class lag_feature : public feature
{
public:
    //! Throws std::invalid_argument if the patterns are out of range.
    explicit lag_feature(lag_patterns sought);

    static feature_ptr learn(const gated_recording& recording, const template_header& header,
                             const learning_settings& settings);
    static feature_ptr read(const nlohmann::json& file, template_header& header);

    void write(const template_header& header, nlohmann::json& file) const override;
    std::string description() const override;
    std::unique_ptr<detector> make_detector(const template_header& header,
                                            const calibration& c) const override;
    void request(front_end_needs& needs) const override;

private:
    lag_patterns d_sought;
};

} // namespace gr::kernelsense
