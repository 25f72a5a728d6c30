#include "evidence/modulation/modulation_feature.h"

#include "base/json.h"
#include "evidence/modulation/modulation_detector.h"

namespace gr::kernelsense {

modulation_feature::modulation_feature(modulation_examples known) : d_known(std::move(known))
{
    constexpr std::size_t most_examples = 4096;
    d_known.band.validate();
    require(!d_known.examples.empty() && d_known.examples.size() <= most_examples &&
                d_known.margin > 0 && d_known.spread.minCoeff() > 0,
            "the template's examples of its modulation are out of range");
}

feature_ptr modulation_feature::read(const json& file, template_header& /*header*/)
{
    const auto fields = file.find("modulation");
    if (fields == file.end()) {
        return nullptr;
    }
    const auto from_percent = [](const std::vector<float>& percent) {
        require(percent.size() == embedding_size,
                "the template's modulation has the wrong size");
        return embedding(array_of(percent) / 100);
    };
    modulation_examples known{ { fields->at("center"), fields->at("width"),
                                 fields->at("width") },
                               {},
                               from_percent(fields->at("spread")),
                               fields->at("margin") };
    for (const json& example : fields->at("examples")) {
        known.examples.push_back(from_percent(example));
    }
    return std::make_shared<modulation_feature>(std::move(known));
}

void modulation_feature::write(const template_header& /*header*/, json& file) const
{
    const auto percent = [](const embedding& values) {
        return vector_of((values * 100).round().cast<int>());
    };
    json examples = json::array();
    for (const embedding& example : d_known.examples) {
        examples.push_back(percent(example));
    }
    file["modulation"] = { { "center", d_known.band.center },
                           { "width", d_known.band.width },
                           { "spread", percent(d_known.spread) },
                           { "margin", d_known.margin },
                           { "examples", examples } };
}

std::string modulation_feature::description() const
{
    constexpr float steady = 0.85F; // Gaussian noise has a half
    constexpr float coherent = 0.5F;
    embedding usual;
    for (index_t i = 0; i < embedding_size; ++i) {
        usual[i] = static_cast<float>(quantile(
            floats(floats::NullaryExpr(d_known.examples.size(),
                                       [&](index_t k) { return d_known.examples[k][i]; })),
            0.75));
    }
    const auto envelope = part_of(usual, envelope_likeness);
    // Keying leaves the phase alone, so that turns are as alike as the envelope is.
    const bool is_keyed =
        (part_of(usual, second_harmonic) > coherent * envelope).head(3).all() &&
        part_of(usual, first_harmonic)[0] > coherent;
    const char* how = "Its envelope and its frequency both vary";
    if (is_bare_carrier(usual)) {
        how = "It is mostly a steady carrier, as in AM";
    } else if (envelope.head(embedding_lags - 1).minCoeff() > steady) {
        how = "Its envelope is steady and its frequency moves, as in FM or FSK";
    } else if (is_keyed) {
        how = "Its envelope is keyed on a steady carrier, as in ASK";
    }
    return fmt::format("{}, within {:.0f} kHz.", how, std::ceil(d_known.band.width / 1e3));
}

std::unique_ptr<detector> modulation_feature::make_detector(const template_header& header,
                                                            const calibration& c) const
{
    constexpr double least_in_view = 0.95;
    modulation_examples known = d_known;
    known.band.center += c.settings.channel_offset;
    return c.layout().width() >= least_in_view * known.band.width &&
                   baseband::size_of(c.layout(), known.band) >= least_embedded
               ? std::make_unique<modulation_detector>(std::move(known), header, c)
               : nullptr;
}

void modulation_feature::request(front_end_needs& needs) const
{
    needs.window = std::max(needs.window, frame_time(d_known.band.width));
}

double modulation_feature::frame_time(double width)
{
    constexpr double usual_samples = 128;
    constexpr double longest = 0.1; // s: a narrower signal is a carrier
    return std::min(longest, usual_samples / width);
}

} // namespace gr::kernelsense
