#pragma once

#include <gnuradio/block.h>
#include <gnuradio/kernelsense/decision.h>

#include <functional>
#include <map>
#include <mutex>

namespace gr::kernelsense {

/*!
 * \brief A block's message ports, with flow control.
 *
 * GNU Radio has no flow control for messages, and cannot tell a block who sends to it. So a
 * sender waits while its readers' queues are long, and makes itself known to the readers that
 * have a mailbox too.
 */
class mailbox
{
public:
    mailbox(const mailbox&) = delete;
    mailbox& operator=(const mailbox&) = delete;

protected:
    //! Registers the output ports, and "status".
    mailbox(gr::block& owner, const std::vector<const char*>& outputs);
    virtual ~mailbox() = default;

    //! A failure of the handler is reported, as by attempt().
    void add_input(const std::string& port, std::function<void(const pmt::pmt_t&)> handler);
    //! Handles the messages that wait on an input port.
    void drain(const pmt::pmt_t& port);
    //! Runs a request, and reports a failure: a throw would hang the flowgraph.
    void attempt(const std::function<void()>& request);
    //! Logs it and sends it on "status". It does not wait, so any thread may call it.
    void report_error(const std::string& text);

    void publish(const char* port, const pmt::pmt_t& message);
    //! Sends the counters at first, and each time `position` has advanced by `interval`.
    void status_when_due(std::uint64_t position, double interval,
                         const std::function<sensing_counters()>& counters);

    //! Whether every reader that still runs has at most so many of our messages unread.
    bool readers_are_within(std::size_t most_unread) const;
    //! Waits until they have, or the flowgraph is stopped.
    void wait_for_readers(std::size_t most_unread);
    //! Lets other threads run, as each step of a wait does.
    virtual void pause();
    //! The same, but for longer once there have been many in a row.
    void pause_after(std::uint64_t pauses);

    //! From check_topology(), which runs on every block before any starts.
    void forget_senders();
    //! From start().
    void introduce_to_readers();
    bool any_sender_runs() const;

private:
    struct reader {
        gr::block_sptr block;
        pmt::pmt_t port;
    };

    std::vector<reader> readers() const;

    gr::block& d_owner;
    std::vector<pmt::pmt_t> d_outputs;
    std::map<pmt::pmt_t, std::function<void(const pmt::pmt_t&)>> d_handlers;
    std::size_t d_published = 0;
    std::uint64_t d_next_status = 0;
    mutable std::mutex d_mutex; //!< for what follows
    std::vector<std::weak_ptr<gr::basic_block>> d_senders;
    std::string d_last_logged;
};

} // namespace gr::kernelsense
