#pragma once

#include "events/event_span.h"
#include "events/sample_ring.h"

#include <gnuradio/kernelsense/radio_timeline.h>

#include <filesystem>
#include <functional>
#include <list>
#include <set>

namespace gr::kernelsense {

//! Keeps the latest samples of a stream, and saves those around each event as a SigMF pair.
class event_capture
{
public:
    //! Runs one save. A failure of one must not stop the stream, or the other saves.
    using guard = std::function<void(const std::function<void()>& save)>;

    //! `before` and `after` are seconds.
    event_capture(bool iq, std::filesystem::path folder, double sample_rate, double before,
                  double after, guard attempt);

    void mark(const radio_mark& m) { d_timeline.mark(m); }
    //! Saves the events that these samples complete.
    void push(sample_view samples);
    //! Saves from `before` its start to `after` its end, or as much as there is room for.
    void expect(const event_span& e, std::string description);
    //! Gives an event that was open its end. Returns false if there was no such event.
    bool close(const event_span& e, std::string description);
    //! Saves what there is of the events that still wait for samples. Unless the stream has
    //! ended, they go on waiting, and their files are written again when they are complete.
    void save_waiting(bool stream_has_ended);

private:
    struct event : event_span {
        std::string description;
        std::filesystem::path stem; //!< of its files, once it has some
    };
    struct span {
        std::uint64_t first;
        std::uint64_t end;
    };

    std::uint64_t last_wanted(const event& e) const;
    span span_of(const event& e) const;
    std::filesystem::path unused_stem(std::uint64_t place) const;
    void save(event& e);
    std::string metadata(const event& e, span kept) const;

    bool d_iq;
    std::filesystem::path d_folder;
    guard d_attempt;
    radio_timeline d_timeline;
    std::uint64_t d_before;
    std::uint64_t d_after;
    sample_ring d_ring;
    std::list<event> d_waiting;
    std::set<event_span::identity> d_open; //!< even if they have been saved
};

} // namespace gr::kernelsense
