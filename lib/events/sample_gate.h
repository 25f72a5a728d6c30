#pragma once

#include "events/event_span.h"
#include "events/sample_ring.h"

#include <any>
#include <list>

namespace gr::kernelsense {

/*!
 * \brief Holds a stream back until its events are known, and then passes only their samples.
 *
 * Samples go out in order, and none twice, so events that overlap make one burst.
 */
class sample_gate
{
public:
    //! Part of a burst.
    struct piece {
        std::uint64_t first;
        std::uint64_t end;
        std::any opened_by; //!< the event's description, if the burst starts here
        bool closes;
    };

    //! `before` and `after` are seconds.
    sample_gate(bool iq, double sample_rate, double before, double after);

    //! Returns false if some of its samples have gone already.
    bool expect(const event_span& e, std::any description);
    //! Gives an event that was open its end. Returns false if there was no such event.
    bool close(const event_span& e);
    //! How many samples push() can take, without losing any that are still to be passed.
    std::size_t room() const;
    void push(sample_view samples) { d_ring.push(samples); }
    //! Says that no more is to be heard of the samples before this one.
    void release(std::uint64_t end) { d_released = std::max(d_released, end); }
    //! Likewise of all, and that the stream has ended.
    void release_all();
    bool has_output() const;
    //! The next piece, of at most so many samples. has_output() must hold.
    piece take(std::size_t most);
    const sample_ring& ring() const { return d_ring; }

private:
    struct opening : event_span {
        std::any description;
    };

    std::uint64_t next_sample() const;
    std::uint64_t passable() const;

    std::uint64_t d_before;
    std::uint64_t d_after;
    std::uint64_t d_delay;
    sample_ring d_ring;
    std::list<opening> d_openings; //!< with their margins, in order of their starts
    std::uint64_t d_passed = 0;
    std::uint64_t d_released = 0;
    std::uint64_t d_stream_end = 0;
    bool d_is_passing = false;
};

} // namespace gr::kernelsense
