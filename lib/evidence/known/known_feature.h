#pragma once

#include "evidence/feature.h"
#include "evidence/known/known_waveform.h"

namespace gr::kernelsense {

//! Sync sequences or pilots, from a standard or learned: the periodic mean of a signal.
class known_feature : public feature
{
public:
    //! `standard` is one that sync_signals_of() has, and its signal is `width` Hz wide at most.
    known_feature(std::string standard, double width);
    //! Of one waveform. Throws std::invalid_argument if it is out of range.
    explicit known_feature(known_waveforms learned);

    static feature_ptr learn(const gated_recording& recording, const template_header& header,
                             const learning_settings& settings);
    static feature_ptr read(const nlohmann::json& file, template_header& header);

    void write(const template_header& header, nlohmann::json& file) const override;
    std::string description() const override;
    std::unique_ptr<detector> make_detector(const template_header& header,
                                            const calibration& c) const override;
    void request(front_end_needs& needs) const override;

private:
    std::string d_standard; //!< empty if it was learned
    double d_width;
    known_waveforms d_known;
};

} // namespace gr::kernelsense
