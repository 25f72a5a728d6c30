#include "events/sample_gate.h"

namespace gr::kernelsense {
namespace {

//! By how many samples a message may trail its event. The scanner tells of one within 0.25 s
//! and 2^19 samples, and a file may be read 2^19 ahead of that.
double message_delay(double sample_rate) { return 0.5 * sample_rate + (1 << 21); }

constexpr double spare_room = 1 << 18; // samples, so that input need not wait for output

} // namespace

sample_gate::sample_gate(bool iq, double sample_rate, double before, double after)
    : d_before(std::llround(before * sample_rate)), d_after(std::llround(after * sample_rate)),
      d_delay(d_before + std::llround(message_delay(sample_rate))),
      d_ring(ring_size(sample_rate, before, after, message_delay(sample_rate) + spare_room), iq)
{
}

bool sample_gate::close(const event_span& e)
{
    for (opening& own : d_openings) {
        if (own.is_open() && !e.is_open() && own.id == e.id) {
            own.end = e.end + d_after;
            return true;
        }
    }
    return false;
}

bool sample_gate::expect(const event_span& e, std::any description)
{
    opening added{ e, std::move(description) };
    added.start -= std::min(e.start, d_before);
    added.end += e.is_open() ? 0 : d_after;
    d_openings.insert(
        std::ranges::find_if(d_openings,
                             [&](const opening& own) { return own.start > added.start; }),
        added);
    return e.start >= d_ring.oldest();
}

std::uint64_t sample_gate::next_sample() const
{
    const std::uint64_t earliest = std::max(d_passed, d_ring.oldest());
    if (d_is_passing) {
        return earliest;
    }
    const auto next = std::ranges::find_if(
        d_openings, [&](const opening& own) { return own.end > earliest; });
    return next == d_openings.end() ? event_span::unknown_end : std::max(earliest, next->start);
}

std::uint64_t sample_gate::passable() const
{
    const std::uint64_t end = d_ring.end();
    // Until the stream ends, one sample is kept back to carry a burst's closing tag.
    return d_stream_end == end ? end
                               : std::min(end - std::min<std::uint64_t>(end, 1),
                                          std::max(d_released, end - std::min(end, d_delay)));
}

std::size_t sample_gate::room() const
{
    return d_ring.capacity() -
           (d_ring.end() - std::min(d_ring.end(), std::min(next_sample(), passable())));
}

void sample_gate::release_all() { d_stream_end = d_ring.end(); }

bool sample_gate::has_output() const { return next_sample() < passable(); }

sample_gate::piece sample_gate::take(std::size_t most)
{
    const std::uint64_t first = next_sample();
    d_openings.remove_if([&](const opening& own) { return own.end <= first; });
    std::uint64_t burst_end = first + 1;
    for (const opening& own : d_openings) {
        burst_end = own.start <= burst_end ? std::max(burst_end, own.end) : burst_end;
    }
    d_passed = std::min({ burst_end, first + most, passable() });
    piece taken{ first, d_passed, d_is_passing ? std::any() : d_openings.front().description,
                 d_passed == burst_end || d_passed == d_stream_end };
    d_is_passing = !taken.closes;
    return taken;
}

} // namespace gr::kernelsense
