#pragma once

#include <gnuradio/block.h>
#include <gnuradio/kernelsense/decision.h>

namespace gr::kernelsense {

/*!
 * \brief Turns decisions on "in" into `on` and `off` events on "events", for each frequency.
 *
 * A sequential test turns a channel on: one overwhelming window is enough, and faint ones add
 * up. Three `absent` windows turn it off. An event is the first of those decisions, with the
 * key `event` added. Its `start` and `time` are those of the edge itself, and its `match`,
 * `carrier` and `snr_db` those of the best window so far.
 */
class event_merger : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<event_merger>;

    //! With `confirm`, it counts so many windows in a row instead, each way.
    static sptr make(std::optional<int> confirm = {},
                     double false_alarms_per_hour = default_false_alarms_per_hour);
};

} // namespace gr::kernelsense
