#include "blocks/message_sink.h"

#include "base/require.h"

#include <utility>

namespace gr::kernelsense {

message_sink::message_sink(const std::vector<std::string>& inputs,
                           const std::vector<const char*>& outputs, int senders)
    : mailbox(*this, outputs), d_least_senders(senders)
{
    require(senders >= 1, "producers must be at least 1, not {}", senders);
    for (const std::string& name : inputs) {
        add_input(name, [this, input = d_inputs.size()](const pmt::pmt_t& message) {
            if (d_dropped > 0) {
                report_error(
                    fmt::format("{} messages were dropped while nobody read the results",
                                std::exchange(d_dropped, 0)));
            }
            receive(input, message);
        });
        d_inputs.push_back(pmt::intern(name));
    }
    set_msg_handler(pmt::intern("system"),
                    [this](const pmt::pmt_t& message) { note_end(message); });
}

bool message_sink::check_topology(int /*inputs*/, int /*outputs*/)
{
    forget_senders();
    d_ends = 0;
    return true;
}

bool message_sink::start()
{
    introduce_to_readers();
    return true;
}

void message_sink::note_end(const pmt::pmt_t& message)
{
    if (++d_ends < d_least_senders || any_sender_runs()) {
        return;
    }
    for (const pmt::pmt_t& input : d_inputs) {
        drain(input);
    }
    attempt([this] { finish(); });
    wait_for_readers(0);
    system_handler(message);
}

void message_sink::pause()
{
    // Our own blocks wait for us in turn. Others, such as a ZeroMQ source, would fill the
    // memory.
    constexpr std::size_t most_unread = 8192;
    for (const pmt::pmt_t& input : d_inputs) {
        for (; nmsgs(input) > most_unread; ++d_dropped) {
            delete_head_nowait(input);
        }
    }
    mailbox::pause();
}

} // namespace gr::kernelsense
