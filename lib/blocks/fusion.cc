#include "blocks/message_sink.h"
#include "blocks/pdu.h"
#include "blocks/ports.h"
#include "survey/decision_pool.h"

#include <gnuradio/kernelsense/fusion.h>

#include <fmt/format.h>

#include <atomic>
#include <thread>

namespace gr::kernelsense {
namespace {

std::vector<std::string> inlets(int sensors)
{
    std::vector<std::string> names(sensors);
    for (int i = 0; i < sensors; ++i) {
        names[i] = fmt::format("in{}", i);
    }
    return names;
}

double now()
{
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

class fusion_impl : public fusion, public message_sink
{
public:
    fusion_impl(int sensors, decision_pool pool)
        : gr::block("fusion", no_ports(), no_ports()),
          message_sink(inlets(sensors), { "decisions" }, sensors), d_pool(std::move(pool))
    {
        message_port_register_in(d_tick);
        set_msg_handler(d_tick, [this](const pmt::pmt_t&) { release(now()); });
    }
    ~fusion_impl() override { stop_ticking(); }

    // Without ticks, slots that wait for a lost sensor would wait until another one spoke.
    bool start() override
    {
        d_ticking = true;
        d_ticker = std::thread([this] {
            while (d_ticking) {
                std::this_thread::sleep_for(std::chrono::milliseconds(50));
                if (empty_p(d_tick)) {
                    _post(d_tick, pmt::PMT_T);
                }
            }
        });
        return message_sink::start();
    }

    bool stop() override
    {
        stop_ticking();
        return true;
    }

private:
    void stop_ticking()
    {
        d_ticking = false;
        if (d_ticker.joinable()) {
            d_ticker.join();
        }
    }

    void receive(std::size_t input, const pmt::pmt_t& message) override
    {
        const bool on_time = d_pool.add(static_cast<int>(input), decision_from(message), now());
        ++(on_time ? d_counters.judged : d_counters.lost);
        release(now());
    }

    void finish() override
    {
        release(INFINITY);
        d_pool.forget_clocks();
    }

    void release(double time)
    {
        for (const auto& [result, sensors] : d_pool.take_ready(time)) {
            publish("decisions",
                    fields_of(result).add(keys::sensors(), std::uint64_t{ sensors }).pdu());
        }
        status_when_due(std::llround(now()), 1, [this] { return d_counters; });
    }

    const pmt::pmt_t d_tick = pmt::intern("tick");
    decision_pool d_pool;
    sensing_counters d_counters;
    std::atomic<bool> d_ticking = false;
    std::thread d_ticker;
};

} // namespace

fusion::sptr fusion::make(int sensors, double pfa, double patience, double slot)
{
    return gnuradio::make_block_sptr<fusion_impl>(sensors,
                                                  decision_pool(sensors, pfa, patience, slot));
}

} // namespace gr::kernelsense
