#pragma once

#include "evidence/feature.h"

namespace gr::kernelsense {

//! A standard's sync sequences or pilots: the periodic mean of its signal.
class known_feature : public feature
{
public:
    //! `standard` is one that sync_signals_of() has, and its signal is `width` Hz wide at most.
    known_feature(std::string standard, double width);

    static feature_ptr read(const nlohmann::json& file, template_header& header);

    void write(const template_header& header, nlohmann::json& file) const override;
    std::string description() const override;
    std::unique_ptr<detector> make_detector(const template_header& header,
                                            const calibration& c) const override;
    void request(front_end_needs& needs) const override;

private:
    std::string d_standard;
    double d_width;
    double d_window;
};

} // namespace gr::kernelsense
