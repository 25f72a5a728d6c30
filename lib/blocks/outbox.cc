#include "blocks/outbox.h"

#include "blocks/pdu.h"
#include "blocks/ports.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/block_registry.h>

#include <mutex>
#include <thread>

namespace gr::kernelsense {

namespace {

std::mutex all_mutex;
std::set<const outbox*> all_outboxes;

} // namespace

outbox::outbox(gr::block& owner, const std::vector<const char*>& ports)
    : d_owner(owner), d_ports{ pmt::intern("status") }
{
    for (const char* port : ports) {
        d_ports.push_back(pmt::intern(port));
    }
    for (const pmt::pmt_t& port : d_ports) {
        owner.message_port_register_out(port);
    }
    const std::lock_guard lock(all_mutex);
    all_outboxes.insert(this);
}

outbox::~outbox()
{
    const std::lock_guard lock(all_mutex);
    all_outboxes.erase(this);
}

std::vector<pmt::pmt_t> outbox::subscribers() const
{
    std::vector<pmt::pmt_t> found;
    for (const pmt::pmt_t& port : d_ports) {
        for (pmt::pmt_t rest = d_owner.message_subscribers(port); pmt::is_pair(rest);
             rest = pmt::cdr(rest)) {
            found.push_back(pmt::car(rest));
        }
    }
    return found;
}

bool outbox::any_feeds(gr::basic_block& reader)
{
    const std::lock_guard lock(all_mutex);
    for (const outbox* box : all_outboxes) {
        for (const pmt::pmt_t& subscriber : box->subscribers()) {
            gr::block& owner = box->d_owner;
            if (pmt::car(subscriber) == reader.alias_pmt() && owner.detail() &&
                !owner.detail()->done() && !owner.finished()) {
                return true;
            }
        }
    }
    return false;
}

void outbox::publish(const char* port, const pmt::pmt_t& message)
{
    constexpr std::size_t most_unread = 512;
    d_owner.message_port_pub(pmt::intern(port), message);
    if (++d_unread >= most_unread) {
        wait_for_readers();
    }
}

void outbox::status_when_due(std::uint64_t position, double interval,
                             const std::function<sensing_counters()>& counters)
{
    if (position >= d_next_status) {
        publish("status", to_pdu(counters()));
        d_next_status = position + std::llround(interval);
    }
}

void outbox::finish_work(int consumed)
{
    if (d_unread > 0 && input_state(d_owner).available <= consumed) {
        wait_for_readers();
    }
}

void outbox::wait_for_readers()
{
    using clock = std::chrono::steady_clock;
    constexpr auto patience = std::chrono::seconds(5); // without a single message being read
    for (const pmt::pmt_t& subscriber : subscribers()) {
        const gr::basic_block_sptr reader =
            global_block_registry.block_lookup(pmt::car(subscriber));
        const pmt::pmt_t inlet = pmt::cdr(subscriber);
        std::size_t fewest = SIZE_MAX;
        for (auto since = clock::now();
             d_deaf.count(reader->symbol_name()) == 0 && !reader->empty_handled_p(inlet);) {
            if (reader->nmsgs(inlet) < fewest) {
                fewest = reader->nmsgs(inlet);
                since = clock::now();
            }
            const auto block = std::dynamic_pointer_cast<gr::block>(reader);
            const bool ended = !block || !block->detail() || block->detail()->done();
            if (ended || boost::this_thread::interruption_requested()) {
                break;
            }
            if (clock::now() - since > patience) {
                d_deaf.insert(reader->symbol_name());
            }
            // A reader is usually done in less time than it takes to set a timer.
            if (clock::now() - since < std::chrono::microseconds(200)) {
                std::this_thread::yield();
            } else {
                std::this_thread::sleep_for(std::chrono::microseconds(50));
            }
        }
    }
    d_unread = 0;
}

void outbox::attempt(const std::function<void()>& request)
{
    try {
        request();
    } catch (const std::exception& error) {
        gr::logger(d_owner.alias()).error("{}", error.what());
        publish("status", pdu_builder().add(keys::error(), std::string(error.what())).pdu());
    }
}

} // namespace gr::kernelsense
