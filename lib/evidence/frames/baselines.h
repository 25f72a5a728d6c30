#pragma once

#include "evidence/frames/framed_feature.h"

namespace gr::kernelsense {

//! The blind detectors that the KFTM paper compares with: energy, MME and AGM. They learn
//! nothing of the transmitter.
class baseline_feature : public framed_feature
{
public:
    using framed_feature::framed_feature;

    static feature_ptr learn(const gated_recording& recording, const template_header& header,
                             const learning_settings& settings);
    static feature_ptr read(const nlohmann::json& file, template_header& header);

    std::unique_ptr<detector> make_detector(const template_header& header,
                                            const calibration& c) const override;
};

} // namespace gr::kernelsense
