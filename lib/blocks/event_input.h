#pragma once

#include "events/event_span.h"

#include <pmt/pmt.h>

#include <chrono>
#include <optional>

// What the blocks share that take a stream, and the events in it as messages.
namespace gr::kernelsense {

//! Of a transmission, a change, a decision, or the Event Merger's `on` or `off`.
event_span span_of_event(const pmt::pmt_t& message);

//! The end of a stream waits for its last events, which may still be on their way.
class last_events
{
public:
    void a_sender_ended() { d_a_sender_ended = true; }
    //! To be asked from when the stream has ended.
    bool have_come(bool any_sender_runs);

private:
    bool d_a_sender_ended = false;
    std::optional<std::chrono::steady_clock::time_point> d_asked_first;
};

} // namespace gr::kernelsense
