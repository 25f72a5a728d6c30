#pragma once

#include <gnuradio/kernelsense/typed_block.h>
#include <gnuradio/sync_block.h>

#include <filesystem>

namespace gr::kernelsense {

/*!
 * \brief Saves the samples around each event, change or transmission on "in" as a SigMF pair.
 *
 * It replaces no file. Of an event that began before the samples that it holds, it saves the
 * oldest that it has, and says so on "status". Of a transmission that is too long for them, it
 * saves the start.
 */
class event_recorder : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<event_recorder>;
    static constexpr double default_before = 0.1;
    static constexpr double default_after = 0.4;
    static constexpr std::size_t default_most = 100;

    //! `before` and `after` are seconds. It stops after `most` events, to spare the disk.
    static sptr make(bool iq, const std::filesystem::path& folder, double sample_rate,
                     double before = default_before, double after = default_after,
                     std::size_t most = default_most);
};

using event_recorder_c = typed_block<event_recorder, true>;
using event_recorder_f = typed_block<event_recorder, false>;

} // namespace gr::kernelsense
