#pragma once

#include <gnuradio/block.h>
#include <gnuradio/kernelsense/sensing_settings.h>

namespace gr::kernelsense {

/*!
 * \brief Combines the decisions of several sensors, by time and channel, with Fisher's method.
 *
 * Sensor i feeds "in<i>". A result goes out on "decisions" when every sensor has passed its
 * time, or after `patience` seconds of waiting. A sensor that is silent for that long is not
 * waited for until it speaks again. "status" counts the decisions that came too late.
 */
class fusion : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<fusion>;
    static constexpr double default_patience = 2;
    static constexpr double default_slot = 0;

    //! Decisions are grouped in slots of `slot` seconds; 0 means the first one's duration.
    static sptr make(int sensors, double pfa = default_pfa, double patience = default_patience,
                     double slot = default_slot);
};

} // namespace gr::kernelsense
