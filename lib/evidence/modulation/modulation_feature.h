#pragma once

#include "evidence/baseband.h"
#include "evidence/feature.h"
#include "evidence/modulation/embedding.h"

namespace gr::kernelsense {

//! The ways in which a transmitter's modulation has been seen to look.
struct modulation_examples {
    waveform_band band; //!< whose rate is its width, so that noise is white
    std::vector<embedding> examples;
    embedding spread;  //!< how far each value usually is from the nearest example's
    double margin = 0; //!< how many such deviations the transmitter itself may be off
};

//! The distributions of envelope and frequency. They tell keying from speech, and either from a
//! bare carrier, and find a strong signal between stronger ones.
class modulation_feature : public feature
{
public:
    //! Throws std::invalid_argument if they are out of range.
    explicit modulation_feature(modulation_examples known);

    //! FM by speech or by a tone, from a whisper's deviation to a shout's.
    static feature_ptr of_microphones();
    static feature_ptr learn(const gated_recording& recording, const template_header& header,
                             const learning_settings& settings);
    static feature_ptr read(const nlohmann::json& file, template_header& header);

    void write(const template_header& header, nlohmann::json& file) const override;
    std::string description() const override;
    std::unique_ptr<detector> make_detector(const template_header& header,
                                            const calibration& c) const override;
    void request(front_end_needs& needs) const override;

private:
    //! s that a default window lasts, for a band of this width.
    static double frame_time(double width);

    modulation_examples d_known;
};

} // namespace gr::kernelsense
