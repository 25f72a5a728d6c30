#pragma once

#include <gnuradio/kernelsense/typed_block.h>
#include <gnuradio/sync_block.h>

#include <filesystem>

namespace gr::kernelsense {

//! Saves the samples around each event or change on "in" as a SigMF pair. It replaces no file.
class event_recorder : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<event_recorder>;
    //! `before` and `after` are seconds. It stops after `most` events, to spare the disk.
    static sptr make(bool iq, const std::filesystem::path& folder, double sample_rate,
                     double before = 0.1, double after = 0.4, std::size_t most = 100);
};

using event_recorder_c = typed_block<event_recorder, true>;
using event_recorder_f = typed_block<event_recorder, false>;

} // namespace gr::kernelsense
