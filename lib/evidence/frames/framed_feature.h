#pragma once

#include "evidence/feature.h"

namespace gr::kernelsense {

//! How a method cuts a window into frames.
struct framing {
    method how;
    std::size_t frame; //!< samples
    std::size_t hop;
    bool centered; //!< in the kernel's feature space

    static constexpr std::size_t longest_frame = 1024;
    static constexpr std::size_t longest_hop = 65536;
    static constexpr std::size_t most_training_frames = 4096;

    explicit framing(const learning_settings& settings);
    explicit framing(const nlohmann::json& file);
};

//! What KFTM, FTM and the baselines share: they see a window as frames, at unit power.
class framed_feature : public feature
{
public:
    explicit framed_feature(const framing& cut);

    const framing& cut() const { return d_cut; }

    void write(const template_header& header, nlohmann::json& file) const override;
    std::optional<method> sole_method() const override { return d_cut.how; }
    void request(front_end_needs& needs) const override;
    void require_usable(const template_header& header, const sensing_settings& settings,
                        std::size_t templates) const override;

private:
    framing d_cut;
};

} // namespace gr::kernelsense
