#include "evidence/frames/framed_feature.h"

#include "base/json.h"

namespace gr::kernelsense {

framing::framing(const learning_settings& settings)
    : how(settings.how), frame(settings.frame), hop(settings.hop > 0 ? settings.hop : frame),
      centered(settings.centered)
{
}

framing::framing(const json& file)
    : how(method_named(file.at("method"))), frame(file.at("frame")), hop(file.at("hop")),
      centered(file.at("centered"))
{
}

framed_feature::framed_feature(const framing& cut) : d_cut(cut)
{
    require(cut.frame >= 2 && cut.frame <= framing::longest_frame && cut.hop >= 1 &&
                cut.hop <= framing::longest_hop,
            "a template's frame is 2 to {} samples and its hop 1 to {}", framing::longest_frame,
            framing::longest_hop);
}

void framed_feature::write(const template_header& /*header*/, json& file) const
{
    file["centered"] = d_cut.centered;
    file["frame"] = d_cut.frame;
    file["hop"] = d_cut.hop;
    // Version 1 has these for every method that works on frames. KFTM fills them in.
    file["kernel"] = {
        { "name", "linear" }, { "degree", 1 }, { "offset", 0.0 }, { "sigma", nullptr }
    };
    file["training_frames"] = file["training_weights"] = json::array();
}

void framed_feature::request(front_end_needs& needs) const
{
    needs = { false, d_cut.frame, d_cut.hop };
}

void framed_feature::require_usable(const template_header& header, const sensing_settings& s,
                                    std::size_t templates) const
{
    const std::string how = name_of(d_cut.how);
    require(same_rate(header.sample_rate, s.sample_rate),
            "a {} template works only at the rate it was learned at, {:.10g} S/s, not at "
            "{:.10g} S/s: resample, or learn a spectral one",
            how, header.sample_rate, s.sample_rate);
    require(templates == 1 && !s.band && s.channel_offset == 0 && !s.site_noise,
            "several templates, channel_offset, band and site_noise need the spectral method, "
            "not {}",
            how);
    constexpr std::size_t least_samples_read =
        64; // for the PSD that tells `other` from `absent`
    const std::size_t least =
        std::max<std::size_t>(2, least_samples_read / d_cut.frame + 1) * d_cut.hop +
        d_cut.frame;
    require(s.window_size() >= least,
            "window must be at least {} samples for this template's frames, not {}", least,
            s.window_size());
}

} // namespace gr::kernelsense
