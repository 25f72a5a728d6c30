#include "base/json.h"
#include "base/output_file.h"
#include "evidence/feature.h"

#include <gnuradio/kernelsense/signal_template.h>

#include <boost/crc.hpp>

#include <fstream>

namespace gr::kernelsense {

namespace {

constexpr const char* format_name = "gr-kernelsense template";
constexpr int format_version = 2;
constexpr std::size_t largest_file = std::size_t{ 256 } << 20;

constexpr int deepest_nesting = 8;

bool is_template(const std::filesystem::path& path)
{
    const std::string head = head_of(path);
    return head.starts_with('{') && head.find(fmt::format("\"{}\"", format_name)) != head.npos;
}

const file_kind template_kind{ "a template", is_template };

std::uint32_t checksum(const json& body)
{
    const std::string text = text_of(body);
    boost::crc_32_type crc;
    crc.process_bytes(text.data(), text.size());
    return crc.checksum();
}

signal_template from_body(const json& body)
{
    signal_template t;
    body.at("name").get_to(t.name);
    body.at("iq").get_to(t.iq);
    body.at("sample_rate").get_to(t.sample_rate);
    t.center_frequency = if_given(body.at("center_frequency"));
    body.at("samples_learned").get_to(t.samples_learned);
    t.burst = if_given(body.value("burst", json()));

    for (const evidence_kind& kind : evidence_kinds()) {
        if (feature_ptr found = kind.read(body, t)) {
            t.features.push_back(std::move(found));
        }
    }
    return t;
}

} // namespace

std::string signal_template::to_json() const
{
    json body = {
        { "format", format_name },
        { "version", format_version },
        { "name", name },
        { "method", name_of(how()) },
        { "iq", iq },
        { "sample_rate", sample_rate },
        { "center_frequency", or_null(center_frequency) },
        { "samples_learned", samples_learned },
        { "normalization", "mean removed, then unit power" },
    };
    if (burst) {
        body["burst"] = *burst;
    }
    for (const feature_ptr& one : features) {
        one->write(*this, body);
    }
    body["checksum"] = checksum(body);
    return text_of(body) + "\n";
}

signal_template signal_template::from_json(const std::string& text)
{
    try {
        json body = json::parse(text, [](int depth, json::parse_event_t, json&) {
            require(depth < deepest_nesting,
                    "not a gr-kernelsense template: it nests too deeply");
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
               text_of(json(std::string(error.what()).substr(0, 160))));
    }
}

void signal_template::check_destination(const std::filesystem::path& path)
{
    check_output(path, template_kind);
}

void signal_template::save(const std::filesystem::path& path) const
{
    validate();
    write_whole_file(path, template_kind, to_json());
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
