#include "evidence/spectrum/spectrum_feature.h"

#include "base/json.h"
#include "dsp/sample_sums.h"
#include "evidence/spectrum/quiet_check.h"
#include "evidence/spectrum/signature.h"
#include "evidence/spectrum/spectral_detector.h"

namespace gr::kernelsense {

spectrum_feature::spectrum_feature(signature shape, bool is_sought)
    : d_shape(std::move(shape)), d_is_sought(is_sought)
{
    constexpr std::size_t most_bins = std::size_t{ 1 } << 20;
    constexpr double rounding = 1e-3; // of a sum of that many floats
    const signature& s = d_shape;
    require(s.bin_width > 0 && is_plausible(s.bin_width) && is_plausible(s.first_frequency) &&
                is_plausible(s.center),
            "the template's frequency axis is out of range");
    require(!s.spectrum.empty() && s.spectrum.size() <= most_bins &&
                s.lines.size() <= most_lines,
            "a template holds 1 to {} bins and at most {} lines", most_bins, most_lines);
    double total = array_of(s.spectrum).cast<double>().sum();
    for (const signature::line& line : s.lines) {
        require(is_plausible(line.frequency) && line.power > 0,
                "a line of the template is out of range");
        total += line.power;
    }
    require(std::abs(total - 1) < rounding && array_of(s.spectrum).minCoeff() >= 0,
            "the template's powers must be positive and sum to one");
}

feature_ptr spectrum_feature::learn(const gated_recording& recording,
                                    const template_header& header,
                                    const learning_settings& /*settings*/)
{
    // A transform that is longer than the bursts resolves nothing more.
    constexpr std::size_t shortest_transform = 2048;
    constexpr std::size_t longest_transform = 16384;
    const auto finest = static_cast<index_t>(
        std::clamp(recording.longest_burst, shortest_transform, longest_transform));
    welch_psd psd(recording.samples.view(), header.sample_rate,
                  resolution_for(recording.samples_on, finest));
    // Segments that only touch a burst are worth less than a whole average.
    psd.averages =
        std::min(psd.averages, 2.0 * recording.samples_on * psd.bin_width / header.sample_rate);
    const sample_view quiet = recording.quiet.view();
    const index_t size = std::lround(header.sample_rate / psd.bin_width);
    const std::optional<signature> shape =
        static_cast<index_t>(quiet.size) < 2 * size
            ? find_signature(psd)
            : find_signature(psd, welch_psd(quiet, header.sample_rate, size).power *
                                      (mean_power(quiet) / recording.power));
    require(shape.has_value(), "the recording holds no signal to learn: its spectrum has no "
                               "band edges, ripple or carrier, as a receiver's "
                               "noise has none. Record the transmitter at 0 dB SNR or better");
    return std::make_shared<spectrum_feature>(*shape);
}

feature_ptr spectrum_feature::read(const json& file, template_header& header)
{
    const json& fields = file.at("signature");
    signature s;
    fields.at("first_frequency").get_to(s.first_frequency);
    fields.at("bin_width").get_to(s.bin_width);
    fields.at("spectrum").get_to(s.spectrum);
    fields.at("center").get_to(s.center);
    if (fields.at("fills_band").get<bool>()) {
        s.form = signature::outline::fills_band;
    } else if (fields.at("flat_top").get<bool>()) {
        s.form = signature::outline::flat_top;
    }
    fields.at("roams").get_to(header.frequency_agile);
    for (const json& line : fields.at("lines")) {
        s.lines.push_back({ line.at("frequency"), line.at("power") });
    }
    return std::make_shared<spectrum_feature>(std::move(s), fields.value("sought", true));
}

void spectrum_feature::write(const template_header& header, json& file) const
{
    json lines = json::array();
    for (const signature::line& line : d_shape.lines) {
        lines.push_back({ { "frequency", line.frequency }, { "power", line.power } });
    }
    file["signature"] = { { "first_frequency", d_shape.first_frequency },
                          { "bin_width", d_shape.bin_width },
                          { "spectrum", d_shape.spectrum },
                          { "lines", lines },
                          { "center", d_shape.center },
                          { "fills_band", d_shape.fills_band() },
                          { "flat_top", d_shape.form == signature::outline::flat_top },
                          { "sought", d_is_sought },
                          { "roams", header.frequency_agile } };
}

std::unique_ptr<detector> spectrum_feature::make_detector(const template_header& header,
                                                          const calibration& c) const
{
    return d_is_sought ? std::make_unique<spectral_detector>(header, d_shape, c) : nullptr;
}

void spectrum_feature::request(front_end_needs& needs) const
{
    const doubles spectrum = array_of(d_shape.spectrum).cast<double>();
    const double width = d_shape.bin_width * std::pow(spectrum.sum(), 2) /
                         std::max(spectrum.square().sum(), least_double);
    needs.widest = std::max(needs.widest, width);
}

void spectrum_feature::require_absent_from(sample_view noise, const template_header& header,
                                           const sensing_settings& settings) const
{
    if (d_is_sought) {
        require_quiet(noise, header, d_shape, settings);
    }
}

} // namespace gr::kernelsense
