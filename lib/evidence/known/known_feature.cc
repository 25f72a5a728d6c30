#include "evidence/known/known_feature.h"

#include "base/json.h"
#include "evidence/known/locked_detector.h"
#include "evidence/known/searching_detector.h"
#include "evidence/known/sync_signals.h"

namespace gr::kernelsense {

known_feature::known_feature(std::string standard, double width)
    : d_standard(std::move(standard)), d_width(width),
      d_window(sync_signals_of(d_standard).window)
{
    require(width > 0 && is_plausible(width), "the template's width is out of range");
}

feature_ptr known_feature::read(const json& file, template_header& /*header*/)
{
    const auto fields = file.find("known_waveform");
    return fields == file.end()
               ? nullptr
               : std::make_shared<known_feature>(fields->at("standard"), fields->at("width"));
}

void known_feature::write(const template_header& /*header*/, json& file) const
{
    file["known_waveform"] = { { "standard", d_standard }, { "width", d_width } };
}

std::string known_feature::description() const
{
    return fmt::format("It sends the sync sequence or pilots of the standard {}.", d_standard);
}

std::unique_ptr<detector> known_feature::make_detector(const template_header& header,
                                                       const calibration& c) const
{
    known_waveforms known = sync_signals_of(d_standard);
    known.band.center += c.settings.channel_offset;
    if (known.pilot) {
        auto locked = std::make_unique<locked_detector>(std::move(known), c.layout());
        return locked->is_usable() ? std::move(locked) : nullptr;
    }
    const bool is_told = c.settings.max_offset || c.settings.center_frequency;
    const double range =
        std::max(search_range(header, c.settings), is_told ? 0 : known.usual_offset);
    auto searching = std::make_unique<searching_detector>(std::move(known), d_width, range, c);
    return searching->is_affordable() ? std::move(searching) : nullptr;
}

void known_feature::request(front_end_needs& needs) const
{
    needs.window = std::max(needs.window, d_window);
}

} // namespace gr::kernelsense
