#pragma once

#include "evidence/frames/framed_feature.h"

namespace gr::kernelsense {

//! The principal direction of a transmitter's frames in a kernel's feature space: KFTM, or with
//! the linear kernel FTM.
class kftm_feature : public framed_feature
{
public:
    //! `frames` has a row of `cut.frame` samples for each weight.
    kftm_feature(const framing& cut, bool iq, const kernel& similarity,
                 std::vector<float> frames, std::vector<double> weights);

    static feature_ptr learn(const gated_recording& recording, const template_header& header,
                             const learning_settings& settings);
    static feature_ptr read(const nlohmann::json& file, template_header& header);

    const kernel& similarity() const { return d_similarity; }
    const std::vector<float>& frames() const { return d_frames; }
    const std::vector<double>& weights() const { return d_weights; }

    void write(const template_header& header, nlohmann::json& file) const override;
    std::unique_ptr<detector> make_detector(const template_header& header,
                                            const calibration& c) const override;

private:
    kernel d_similarity;
    std::vector<float> d_frames;
    std::vector<double> d_weights;
};

} // namespace gr::kernelsense
