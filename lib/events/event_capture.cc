#include "events/event_capture.h"

#include "base/date.h"
#include "base/json.h"
#include "base/output_file.h"
#include "base/require.h"

namespace gr::kernelsense {
namespace {

// By how much an event's message may trail its samples: a second, but in a file that is read
// far faster than real time, a count of samples.
constexpr double most_delay = 1;
constexpr double least_delay_samples = 1e6;
constexpr std::size_t piece = 65536; // far less than the delay, so no event is overwritten

std::filesystem::path data_file(std::filesystem::path stem) { return stem += ".sigmf-data"; }
std::filesystem::path meta_file(std::filesystem::path stem) { return stem += ".sigmf-meta"; }

} // namespace

event_capture::event_capture(bool iq, std::filesystem::path folder, double sample_rate,
                             double before, double after, guard attempt)
    : d_iq(iq), d_folder(std::move(folder)), d_attempt(std::move(attempt)),
      d_timeline(sample_rate, {}, 0), d_before(std::llround(before * sample_rate)),
      d_after(std::llround(after * sample_rate)),
      d_ring(ring_size(sample_rate, before, after,
                       std::max(most_delay * sample_rate, least_delay_samples)),
             iq)
{
    std::filesystem::create_directories(d_folder);
    check_output(data_file(unused_stem(0)), { "a recording", {} });
}

void event_capture::expect(const event_span& e, std::string description)
{
    d_waiting.push_back({ e, std::move(description), {} });
    if (e.is_open()) {
        d_open.insert(e.id);
    }
}

bool event_capture::close(const event_span& e, std::string description)
{
    if (e.is_open() || d_open.erase(e.id) == 0) {
        return false;
    }
    const auto open = std::ranges::find_if(
        d_waiting, [&](const event& own) { return own.is_open() && own.id == e.id; });
    if (open != d_waiting.end()) {
        *open = { e, std::move(description), open->stem };
    }
    return true;
}

std::uint64_t event_capture::last_wanted(const event& e) const
{
    // A longer one is saved just before its start would be overwritten.
    const std::uint64_t longest = d_ring.capacity() - d_before - d_after - piece;
    return e.start + std::min(e.end - e.start, longest) + d_after;
}

void event_capture::push(sample_view samples)
{
    while (samples.size > 0) {
        const std::size_t count = std::min(samples.size, piece);
        d_ring.push(samples.slice(0, count));
        samples = samples.slice(count, samples.size - count);
        for (auto e = d_waiting.begin(); e != d_waiting.end();) {
            const bool is_complete = last_wanted(*e) <= d_ring.end();
            if (is_complete) {
                d_attempt([&] { save(*e); });
            }
            e = is_complete ? d_waiting.erase(e) : std::next(e);
        }
    }
    d_timeline.forget_before(d_ring.oldest());
}

void event_capture::save_waiting(bool stream_has_ended)
{
    for (event& e : d_waiting) {
        if (stream_has_ended || span_of(e).first < d_ring.end()) {
            d_attempt([&] { save(e); });
        }
    }
    if (stream_has_ended) {
        d_waiting.clear();
    }
}

event_capture::span event_capture::span_of(const event& e) const
{
    const std::uint64_t first =
        std::max(d_ring.oldest(), e.start - std::min(e.start, d_before));
    // A slow change is dated long before it is found. The oldest samples are the nearest to it.
    const bool all_gone = last_wanted(e) <= first;
    return { first,
             std::min(d_ring.end(), all_gone ? first + d_before + d_after : last_wanted(e)) };
}

std::filesystem::path event_capture::unused_stem(std::uint64_t place) const
{
    std::filesystem::path stem = d_folder / fmt::format("event-{}", place);
    for (int clashes = 1; exists(data_file(stem)) || exists(meta_file(stem)); ++clashes) {
        stem = d_folder / fmt::format("event-{}-{}", place, clashes);
    }
    return stem;
}

void event_capture::save(event& e)
{
    const span kept = span_of(e);
    require(kept.first < kept.end, "the stream has no samples around the event at sample {}",
            e.start);
    file_kind kind{ "a recording", {} };
    if (!e.stem.empty()) { // its own files, from before a restart
        kind.recognises = [](const std::filesystem::path&) { return true; };
    }
    const std::filesystem::path stem = e.stem.empty() ? unused_stem(e.start) : e.stem;
    draft_file data(data_file(stem), kind);
    d_ring.read(kept.first, kept.end, [&](sample_view part) {
        data.write({ reinterpret_cast<const char*>(part.data), part.floats() * sizeof(float) });
    });
    draft_file meta(meta_file(stem), kind);
    meta.write(metadata(e, kept));
    data.commit_with(meta);
    e.stem = stem;
    require(kept.first <= e.start,
            "the event at sample {} began before the samples in memory, so {} starts at {}",
            e.start, data_file(stem).string(), kept.first);
}

std::string event_capture::metadata(const event& e, span kept) const
{
    json captures = json::array();
    for (const std::uint64_t start : d_timeline.unbroken_stretches(kept.first, kept.end)) {
        json& capture =
            captures.emplace_back(json{ { "core:sample_start", start - kept.first } });
        if (const auto frequency = d_timeline.frequency_at(start)) {
            capture["core:frequency"] = *frequency;
        }
        if (const double time = d_timeline.time_at(start); is_date(time)) {
            capture["core:datetime"] = date_of(time);
        }
    }
    // Only the first: a later one's would say that nothing is missing before it.
    captures[0]["core:global_index"] = kept.first;
    const std::uint64_t place = std::clamp(e.start, kept.first, kept.end);
    const std::uint64_t end = e.end > place ? std::min(e.end, kept.end) : kept.end;
    // Viewers draw an annotation only if it has both edges.
    const double tuning = d_timeline.frequency_at(place).value_or(0);
    const double half = d_timeline.rate_at(place) / 2;
    const double lowest = d_iq ? tuning - half : tuning;
    const bool is_in_view = e.low < tuning + half && e.high > lowest;
    const json meta{ { "global",
                       { { "core:datatype", d_iq ? "cf32_le" : "rf32_le" },
                         { "core:sample_rate", d_timeline.rate_at(place) },
                         { "core:version", "1.2.0" },
                         { "core:recorder", "gr-kernelsense" } } },
                     { "captures", captures },
                     { "annotations",
                       { { { "core:sample_start", place - kept.first },
                           { "core:sample_count", end - place },
                           { "core:freq_lower_edge", is_in_view ? e.low : lowest },
                           { "core:freq_upper_edge", is_in_view ? e.high : tuning + half },
                           { "core:comment", e.description } } } } };
    return meta.dump(2);
}

} // namespace gr::kernelsense
