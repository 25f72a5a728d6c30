#pragma once

#include <gnuradio/block.h>

namespace gr::kernelsense {

/*!
 * \brief Turns decisions on "in" into `on` and `off` events on "events", for each frequency.
 *
 * It takes `confirm` windows in a row to turn a channel on or off. Only `absent` can turn it
 * off. An event is the first of those decisions, with the key `event` added.
 */
class event_merger : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<event_merger>;
    static constexpr int default_confirm =
        3; //!< three false alarms in a row are one in a million

    static sptr make(int confirm = default_confirm);
};

} // namespace gr::kernelsense
