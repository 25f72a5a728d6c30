#pragma once

#include <gnuradio/block.h>
#include <gnuradio/kernelsense/sensing.h>

#include <functional>
#include <set>

namespace gr::kernelsense {

/*!
 * \brief Publishes a block's messages so that none is lost.
 *
 * GNU Radio drops the oldest messages of a long queue, and a message sink can quit with some
 * unread if "done" follows them closely. So the block waits for its readers when they fall
 * behind, and whenever its input may be about to end.
 */
class outbox
{
public:
    //! Registers the ports, and "status".
    outbox(gr::block& owner, const std::vector<const char*>& ports);

    outbox(const outbox&) = delete;
    outbox& operator=(const outbox&) = delete;
    ~outbox();

    //! Whether a block of ours that is still running sends to this reader. GNU Radio cannot
    //! say.
    static bool any_feeds(gr::basic_block& reader);

    void publish(const char* port, const pmt::pmt_t& message);
    //! Sends the counters to "status" at first, and each time `position` has advanced by
    //! `interval`.
    void status_when_due(std::uint64_t position, double interval,
                         const std::function<sensing_counters()>& counters);
    //! Call at the end of work(), with the number of items that it is about to consume.
    void finish_work(int consumed);
    //! Runs a request. A failure is logged and sent to "status": a throw would hang the
    //! flowgraph.
    void attempt(const std::function<void()>& request);

    void wait_for_readers();

private:
    //! Each block that reads one of the ports, with its own port.
    std::vector<pmt::pmt_t> subscribers() const;

    gr::block& d_owner;
    std::vector<pmt::pmt_t> d_ports;
    std::set<std::string> d_deaf; //!< readers that were waited for in vain
    std::size_t d_unread = 0;
    std::uint64_t d_next_status = 0;
};

} // namespace gr::kernelsense
