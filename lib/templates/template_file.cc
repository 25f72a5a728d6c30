#include "base/require.h"
#include "base/whole_file.h"

#include <gnuradio/kernelsense/signal_template.h>

#include <boost/crc.hpp>
#include <nlohmann/json.hpp>

#include <fstream>

namespace gr::kernelsense {

namespace {

using json = nlohmann::json;

constexpr const char* format_name = "gr-kernelsense template";
constexpr int format_version = 1;
constexpr std::size_t largest_file = std::size_t{ 256 } << 20;

std::string text_of(const json& value)
{
    return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

std::uint32_t checksum(const json& body)
{
    const std::string text = text_of(body);
    boost::crc_32_type crc;
    crc.process_bytes(text.data(), text.size());
    return crc.checksum();
}

json or_null(std::optional<double> value) { return value ? json(*value) : json(); }
std::optional<double> if_given(const json& value)
{
    return value.is_null() ? std::nullopt : std::optional(value.get<double>());
}

signal_template from_body(const json& body)
{
    signal_template t;
    body.at("name").get_to(t.name);
    t.how = method_named(body.at("method"));
    body.at("iq").get_to(t.iq);
    body.at("sample_rate").get_to(t.sample_rate);
    t.center_frequency = if_given(body.at("center_frequency"));
    body.at("samples_learned").get_to(t.samples_learned);

    const json& shape = body.at("signature");
    shape.at("first_frequency").get_to(t.shape.first_frequency);
    shape.at("bin_width").get_to(t.shape.bin_width);
    shape.at("spectrum").get_to(t.shape.spectrum);
    shape.at("center").get_to(t.shape.center);
    shape.at("fills_band").get_to(t.shape.fills_band);
    shape.at("flat_top").get_to(t.shape.flat_top);
    shape.at("roams").get_to(t.shape.roams);
    for (const json& line : shape.at("lines")) {
        t.shape.lines.push_back({ line.at("frequency"), line.at("power") });
    }

    if (t.how != method::spectral) {
        const json& k = body.at("kernel");
        t.similarity = kernel::named(k.at("name"), k.at("degree"), k.at("offset"),
                                     if_given(k.at("sigma")));
        body.at("centered").get_to(t.centered);
        body.at("frame").get_to(t.frame);
        body.at("hop").get_to(t.hop);
        body.at("training_frames").get_to(t.frames);
        body.at("training_weights").get_to(t.weights);
    }
    return t;
}

} // namespace

std::string signal_template::to_json() const
{
    json lines = json::array();
    for (const auto& line : shape.lines) {
        lines.push_back({ { "frequency", line.frequency }, { "power", line.power } });
    }
    json body = {
        { "format", format_name },
        { "version", format_version },
        { "name", name },
        { "method", name_of(how) },
        { "iq", iq },
        { "sample_rate", sample_rate },
        { "center_frequency", or_null(center_frequency) },
        { "samples_learned", samples_learned },
        { "normalization", "mean removed, then unit power" },
        { "signature",
          { { "first_frequency", shape.first_frequency },
            { "bin_width", shape.bin_width },
            { "spectrum", shape.spectrum },
            { "lines", lines },
            { "center", shape.center },
            { "fills_band", shape.fills_band },
            { "flat_top", shape.flat_top },
            { "roams", shape.roams } } },
    };
    if (how != method::spectral) {
        body["kernel"] = { { "name", similarity.name() },
                           { "degree", similarity.degree() },
                           { "offset", similarity.offset() },
                           { "sigma", or_null(similarity.sigma()) } };
        body["centered"] = centered;
        body["frame"] = frame;
        body["hop"] = hop;
        body["training_frames"] = frames;
        body["training_weights"] = weights;
    }
    body["checksum"] = checksum(body);
    return text_of(body) + "\n";
}

signal_template signal_template::from_json(const std::string& text)
{
    try {
        json body = json::parse(text, [](int depth, json::parse_event_t, json&) {
            require(depth < 8, "not a gr-kernelsense template: it nests too deeply");
            return true;
        });
        require(body.is_object() && body.value("format", "") == format_name,
                "not a gr-kernelsense template");
        const auto version = body.at("version").get<double>();
        require(version <= format_version,
                "the template has format version {}, but this release reads up to {}: it is "
                "newer, so upgrade gr-kernelsense",
                version, format_version);
        const json stated = body.at("checksum");
        body.erase("checksum");
        require(stated == checksum(body),
                "the template is damaged: its checksum does not match");
        signal_template t = from_body(body);
        t.validate();
        return t;
    } catch (const json::parse_error& error) {
        refuse("the template is damaged at byte {}, or is not a template: `learn` makes one",
               error.byte);
    } catch (const json::exception& error) {
        // The message may quote the file, which need not be text.
        refuse("the template is damaged, or is not a template: {}",
               text_of(std::string(error.what()).substr(0, 160)));
    }
}

void signal_template::save(const std::filesystem::path& path) const
{
    validate();
    write_whole_file(path, to_json());
}

signal_template signal_template::load(const std::filesystem::path& path)
{
    const auto size = std::filesystem::file_size(path);
    require(size <= largest_file, "{} is not a template: it is over {} MiB", path.string(),
            largest_file >> 20);
    std::string text(size, '\0');
    if (!std::ifstream(path, std::ios::binary)
             .read(text.data(), static_cast<std::streamsize>(size))) {
        fail_on_file("cannot read the template", path);
    }
    try {
        return from_json(text);
    } catch (const std::invalid_argument& error) {
        refuse("{}: {}", path.string(), error.what());
    }
}

} // namespace gr::kernelsense
