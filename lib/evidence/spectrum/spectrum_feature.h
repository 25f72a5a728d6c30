#pragma once

#include "evidence/feature.h"

namespace gr::kernelsense {

//! The transmitter's PSD and pilots. They are one kind of evidence, because one carrier offset
//! must explain both.
class spectrum_feature : public feature
{
public:
    //! Throws std::invalid_argument if the signature contradicts itself.
    //! One that `is_sought` is evidence. Any other only stands for a standard of many widths.
    explicit spectrum_feature(signature shape, bool is_sought = true);

    static feature_ptr learn(const gated_recording& recording, const template_header& header,
                             const learning_settings& settings);
    static feature_ptr read(const nlohmann::json& file, template_header& header);

    const signature& shape() const { return d_shape; }

    void write(const template_header& header, nlohmann::json& file) const override;
    std::unique_ptr<detector> make_detector(const template_header& header,
                                            const calibration& c) const override;
    void request(front_end_needs& needs) const override;
    void require_absent_from(sample_view noise, const template_header& header,
                             const sensing_settings& settings) const override;

private:
    signature d_shape;
    bool d_is_sought;
};

} // namespace gr::kernelsense
