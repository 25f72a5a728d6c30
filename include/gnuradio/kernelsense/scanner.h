#pragma once

#include <gnuradio/kernelsense/scanning.h>
#include <gnuradio/kernelsense/typed_block.h>
#include <gnuradio/sync_block.h>

namespace gr::kernelsense {

//! Lists what is on the air in a raw stream, on "transmissions". Counters go out on "status".
class scanner : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<scanner>;
    static sptr make(bool iq, const scan_settings& settings,
                     const std::vector<signal_template>& templates = {});

    virtual void set_false_alarms_per_hour(double rate) = 0;
    virtual sensing_counters counters() const = 0;
};

using scanner_c = typed_block<scanner, true>;
using scanner_f = typed_block<scanner, false>;

} // namespace gr::kernelsense
