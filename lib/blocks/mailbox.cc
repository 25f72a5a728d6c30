#include "blocks/mailbox.h"

#include "blocks/pdu.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/block_registry.h>

#include <thread>
#include <utility>

namespace gr::kernelsense {
namespace {

constexpr std::size_t batch = 256; // messages, so a reader is at most two batches behind

bool runs(const gr::block_sptr& block)
{
    return block && block->detail() && !block->detail()->done() && !block->finished();
}

} // namespace

mailbox::mailbox(gr::block& owner, const std::vector<const char*>& outputs)
    : d_owner(owner), d_outputs{ pmt::intern("status") }
{
    for (const char* port : outputs) {
        d_outputs.push_back(pmt::intern(port));
    }
    for (const pmt::pmt_t& port : d_outputs) {
        owner.message_port_register_out(port);
    }
}

void mailbox::add_input(const std::string& port, std::function<void(const pmt::pmt_t&)> handler)
{
    d_owner.message_port_register_in(pmt::intern(port));
    d_handlers[pmt::intern(port)] = [this,
                                     handler = std::move(handler)](const pmt::pmt_t& message) {
        attempt([&] { handler(message); });
    };
    d_owner.set_msg_handler(pmt::intern(port), d_handlers.at(pmt::intern(port)));
}

void mailbox::drain(const pmt::pmt_t& port)
{
    while (const pmt::pmt_t late = d_owner.delete_head_nowait(port)) {
        d_handlers.at(port)(late);
    }
}

void mailbox::attempt(const std::function<void()>& request)
{
    try {
        request();
    } catch (const std::filesystem::filesystem_error& error) {
        report_error(fmt::format("{}: {}", error.path1().string(), error.code().message()));
    } catch (const std::exception& error) {
        report_error(error.what());
    }
}

void mailbox::report_error(const std::string& text)
{
    if (const std::lock_guard lock(d_mutex); std::exchange(d_last_logged, text) != text) {
        // By spdlog itself, since GNU Radio 3.10.5's wrapper cannot format from C++20 on.
        gr::logger(d_owner.alias()).d_logger->error("{}", text);
    }
    d_owner.message_port_pub(d_outputs[0], pdu_builder().add(keys::error(), text).pdu());
}

void mailbox::publish(const char* port, const pmt::pmt_t& message)
{
    d_owner.message_port_pub(pmt::intern(port), message);
    if (++d_published % batch == 0) {
        wait_for_readers(batch);
    }
}

void mailbox::status_when_due(std::uint64_t position, double interval,
                              const std::function<sensing_counters()>& counters)
{
    if (position >= d_next_status) {
        d_next_status = position + std::llround(interval);
        publish("status", to_pdu(counters()));
    }
}

std::vector<mailbox::reader> mailbox::readers() const
{
    std::vector<reader> found;
    for (const pmt::pmt_t& port : d_outputs) {
        for (pmt::pmt_t rest = d_owner.message_subscribers(port); pmt::is_pair(rest);
             rest = pmt::cdr(rest)) {
            const auto block = std::dynamic_pointer_cast<gr::block>(
                global_block_registry.block_lookup(pmt::caar(rest)));
            if (block.get() != &d_owner) { // it cannot wait for itself
                found.push_back({ block, pmt::cdar(rest) });
            }
        }
    }
    return found;
}

bool mailbox::readers_are_within(std::size_t most_unread) const
{
    const std::vector<reader> all = readers();
    return std::ranges::all_of(all, [&](const reader& r) {
        return !runs(r.block) || r.block->empty_handled_p(r.port) ||
               r.block->nmsgs(r.port) <= most_unread;
    });
}

void mailbox::wait_for_readers(std::size_t most_unread)
{
    for (std::uint64_t pauses = 0;
         !readers_are_within(most_unread) && !boost::this_thread::interruption_requested();
         ++pauses) {
        pause_after(pauses);
    }
}

void mailbox::pause_after(std::uint64_t pauses)
{
    // A reader that is merely busy is back within this many pauses. One that has stalled need
    // not be asked so often.
    constexpr std::uint64_t brief = 200;
    constexpr std::chrono::milliseconds long_pause(2);
    pause();
    if (pauses > brief) {
        std::this_thread::sleep_for(long_pause);
    }
}

void mailbox::pause() { std::this_thread::sleep_for(std::chrono::microseconds(100)); }

void mailbox::forget_senders()
{
    const std::lock_guard lock(d_mutex);
    d_senders.clear();
}

void mailbox::introduce_to_readers()
{
    for (const reader& r : readers()) {
        if (auto* theirs = dynamic_cast<mailbox*>(r.block.get())) {
            const std::lock_guard lock(theirs->d_mutex);
            theirs->d_senders.push_back(d_owner.weak_from_this());
        }
    }
}

bool mailbox::any_sender_runs() const
{
    const std::lock_guard lock(d_mutex);
    return std::ranges::any_of(d_senders, [](const auto& sender) {
        return runs(std::dynamic_pointer_cast<gr::block>(sender.lock()));
    });
}

} // namespace gr::kernelsense
