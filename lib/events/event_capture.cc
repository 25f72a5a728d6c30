#include "events/event_capture.h"

#include "base/json.h"
#include "base/output_file.h"
#include "base/require.h"

namespace gr::kernelsense {
namespace {

// By how much an event's message may trail its samples: a second, but in a file that is read
// far faster than real time, a count of samples.
constexpr double most_delay = 1;
constexpr double least_delay_samples = 1e6;
constexpr std::size_t most_kept = std::size_t{ 1 } << 28;
constexpr std::size_t piece = 65536; // far less than the delay, so no event is overwritten

std::filesystem::path data_file(std::filesystem::path stem) { return stem += ".sigmf-data"; }
std::filesystem::path meta_file(std::filesystem::path stem) { return stem += ".sigmf-meta"; }

} // namespace

event_capture::event_capture(bool iq, std::filesystem::path folder, double sample_rate,
                             double before, double after, guard attempt)
    : d_iq(iq), d_folder(std::move(folder)), d_attempt(std::move(attempt)),
      d_timeline(sample_rate, {}, 0)
{
    require(before >= 0 && after >= 0 &&
                (before + after + most_delay) * sample_rate <= most_kept,
            "before and after must be 0 or more, and with one more second hold at most 2^28 "
            "samples");
    d_before = std::llround(before * sample_rate);
    d_after = std::llround(after * sample_rate);
    d_capacity = d_before + d_after +
                 std::llround(std::max(most_delay * sample_rate, least_delay_samples));
    std::filesystem::create_directories(d_folder);
    check_output(data_file(unused_stem(0)), { "a recording", {} });
    d_ring.resize(d_capacity * width());
}

void event_capture::expect(std::uint64_t place, std::string description)
{
    d_waiting.push_back({ place, std::move(description), {} });
}

void event_capture::push(sample_view samples)
{
    while (samples.size > 0) {
        const std::size_t at = d_end % d_capacity;
        const std::size_t count =
            std::min<std::size_t>({ samples.size, piece, d_capacity - at });
        std::copy_n(samples.data, count * width(), d_ring.data() + at * width());
        samples = samples.slice(count, samples.size - count);
        d_end += count;
        for (auto e = d_waiting.begin(); e != d_waiting.end();) {
            const bool is_complete = e->place + d_after <= d_end;
            if (is_complete) {
                d_attempt([&] { save(*e); });
            }
            e = is_complete ? d_waiting.erase(e) : std::next(e);
        }
    }
    d_timeline.forget_before(oldest());
}

void event_capture::save_waiting(bool stream_has_ended)
{
    for (event& e : d_waiting) {
        if (stream_has_ended || span_of(e).first < d_end) {
            d_attempt([&] { save(e); });
        }
    }
    if (stream_has_ended) {
        d_waiting.clear();
    }
}

event_capture::span event_capture::span_of(const event& e) const
{
    const std::uint64_t first = std::max(oldest(), e.place - std::min(e.place, d_before));
    // A slow change is dated long before it is found. The oldest samples are the nearest to it.
    const bool all_gone = e.place + d_after <= first;
    return { first,
             std::min(d_end, all_gone ? first + d_before + d_after : e.place + d_after) };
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
            e.place);
    file_kind kind{ "a recording", {} };
    if (!e.stem.empty()) { // its own files, from before a restart
        kind.recognises = [](const std::filesystem::path&) { return true; };
    }
    const std::filesystem::path stem = e.stem.empty() ? unused_stem(e.place) : e.stem;
    draft_file data(data_file(stem), kind);
    for (std::uint64_t next = kept.first; next < kept.end;) {
        const std::size_t at = next % d_capacity;
        const std::size_t count = std::min(kept.end - next, d_capacity - at);
        data.write({ reinterpret_cast<const char*>(&d_ring[at * width()]),
                     count * width() * sizeof(float) });
        next += count;
    }
    draft_file meta(meta_file(stem), kind);
    meta.write(metadata(e, kept));
    data.commit_with(meta);
    e.stem = stem;
    require(kept.first <= e.place,
            "the event at sample {} began before the samples in memory, so {} starts at {}",
            e.place, data_file(stem).string(), kept.first);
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
    }
    // Only the first: a later one's would say that nothing is missing before it.
    captures[0]["core:global_index"] = kept.first;
    const std::uint64_t place = std::clamp(e.place, kept.first, kept.end);
    const json meta{ { "global",
                       { { "core:datatype", d_iq ? "cf32_le" : "rf32_le" },
                         { "core:sample_rate", d_timeline.rate_at(place) },
                         { "core:version", "1.2.0" },
                         { "core:recorder", "gr-kernelsense" } } },
                     { "captures", captures },
                     { "annotations",
                       { { { "core:sample_start", place - kept.first },
                           { "core:sample_count", kept.end - place },
                           { "core:comment", e.description } } } } };
    return meta.dump(2);
}

} // namespace gr::kernelsense
