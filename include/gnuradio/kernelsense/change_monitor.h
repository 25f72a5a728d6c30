#pragma once

#include <gnuradio/kernelsense/change_detection.h>
#include <gnuradio/kernelsense/sensing.h>
#include <gnuradio/kernelsense/typed_block.h>
#include <gnuradio/sync_block.h>

namespace gr::kernelsense {

//! Watches a raw stream. Events go out on "changes", and counters on "status" each second.
class change_monitor : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<change_monitor>;
    static sptr make(bool iq, const monitor_settings& settings);

    virtual void set_false_alarms_per_hour(double rate) = 0;
    virtual sensing_counters counters() const = 0;
};

using change_monitor_c = typed_block<change_monitor, true>;
using change_monitor_f = typed_block<change_monitor, false>;

} // namespace gr::kernelsense
