#include "evidence/known/known_feature.h"

#include "evidence/band_json.h"
#include "evidence/known/locked_detector.h"
#include "evidence/known/searching_detector.h"
#include "evidence/known/sync_signals.h"

namespace gr::kernelsense {

known_feature::known_feature(std::string standard, double width)
    : d_standard(std::move(standard)), d_width(width), d_known(sync_signals_of(d_standard))
{
    require(width > 0 && is_plausible(width), "the template's width is out of range");
}

known_feature::known_feature(known_waveforms learned)
    : d_width(learned.band.width), d_known(std::move(learned))
{
    constexpr float full_scale = 127; // finer steps than a learned waveform's own noise
    constexpr index_t longest_period = 1 << 20;
    known_waveform& w = d_known.waveforms[0];
    d_known.is_learned = true;
    d_known.band.validate();
    Eigen::Map<floats> values(reinterpret_cast<float*>(w.samples.data()), 2 * w.samples.size());
    require(w.samples.size() > 1 && w.samples.size() <= w.period &&
                w.period <= longest_period && values.allFinite() &&
                values.abs().maxCoeff() > 0 && w.energy > 0 && w.energy <= w.period &&
                d_known.window >= 0 && d_known.window <= 1,
            "the template's repeating waveform is out of range");
    values = (values * (full_scale / values.abs().maxCoeff())).round();
}

feature_ptr known_feature::read(const json& file, template_header& /*header*/)
{
    const auto fields = file.find("known_waveform");
    if (fields == file.end()) {
        return nullptr;
    }
    if (fields->contains("standard")) {
        return std::make_shared<known_feature>(fields->at("standard"), fields->at("width"));
    }
    const std::vector<float> real = fields->at("real");
    const std::vector<float> imaginary = fields->at("imaginary");
    require(real.size() == imaginary.size(), "the template's repeating waveform is incomplete");
    complexes samples(real.size());
    samples.real() = array_of(real);
    samples.imag() = array_of(imaginary);
    known_waveforms learned{ fields->at("band"),
                             { { fields->at("name"), samples, fields->at("period"),
                                 fields->at("energy") } } };
    fields->at("window").get_to(learned.window);
    fields->at("required").get_to(learned.is_required);
    return std::make_shared<known_feature>(std::move(learned));
}

void known_feature::write(const template_header& /*header*/, json& file) const
{
    const known_waveform& w = d_known.waveforms[0];
    file["known_waveform"] =
        !d_standard.empty() ? json{ { "standard", d_standard }, { "width", d_width } }
                            : json{ { "name", w.name },
                                    { "band", d_known.band },
                                    { "period", w.period },
                                    { "energy", w.energy },
                                    { "window", d_known.window },
                                    { "required", d_known.is_required },
                                    { "real", vector_of(w.samples.real().cast<int>()) },
                                    { "imaginary", vector_of(w.samples.imag().cast<int>()) } };
}

std::string known_feature::description() const
{
    if (!d_standard.empty()) {
        return fmt::format("It sends the sync sequence or pilots of the standard {}.",
                           d_standard);
    }
    const known_waveform& w = d_known.waveforms[0];
    const double milliseconds = 1e3 / d_known.band.rate;
    return fmt::format(
        "Every {:.5g} ms it repeats {}{}.", w.period * milliseconds,
        w.samples.size() < w.period
            ? fmt::format("a sync word of {:.2g} ms", w.samples.size() * milliseconds)
            : "pilots under its data",
        d_known.is_required ? ", without which a signal is another" : "");
}

std::unique_ptr<detector> known_feature::make_detector(const template_header& header,
                                                       const calibration& c) const
{
    known_waveforms known = d_known;
    known.band.center += c.settings.channel_offset;
    if (known.pilot) {
        auto locked = std::make_unique<locked_detector>(std::move(known), c.layout());
        return locked->is_usable() ? std::move(locked) : nullptr;
    }
    // A word that most windows miss would promise a depth that they do not have.
    if (const known_waveform& w = known.waveforms[0];
        d_standard.empty() && w.samples.size() < w.period &&
        baseband::size_of(c.layout(), known.band) < w.period) {
        return nullptr;
    }
    const bool is_told = c.settings.max_offset || c.settings.center_frequency;
    const double range =
        std::max(search_range(header, c.settings), is_told ? 0 : known.usual_offset);
    auto searching = std::make_unique<searching_detector>(std::move(known), d_width, range, c);
    return searching->is_affordable() ? std::move(searching) : nullptr;
}

void known_feature::request(front_end_needs& needs) const
{
    needs.window = std::max(needs.window, d_known.window);
}

} // namespace gr::kernelsense
