#pragma once

#include "blocks/stream_block.h"

#include <gnuradio/kernelsense/messages.h>

namespace gr::kernelsense {

//! The base of blocks that run an `Engine` on a raw stream, and publish each `Result` of it.
template <class Engine, class Result>
class watching_block : public stream_block
{
protected:
    template <class... Args>
    watching_block(const char* port, bool iq, double sample_rate, const Args&... args)
        : stream_block({ port }), d_port(port), d_iq(iq), d_sample_rate(sample_rate),
          d_engine(args..., iq)
    {
    }

    void set_rate_of_false_alarms(double per_hour)
    {
        const std::lock_guard lock(d_mutex);
        d_engine.set_false_alarms_per_hour(per_hour);
    }

    sensing_counters engine_counters() const
    {
        const std::lock_guard lock(d_mutex);
        return d_engine.counters();
    }

private:
    void process(const stream_chunk& chunk, const std::vector<radio_mark>& marks,
                 gr_vector_void_star& /*output*/) override
    {
        report([&](std::vector<Result>& results) {
            for (const radio_mark& mark : marks) {
                d_engine.mark(mark);
            }
            d_engine.push({ chunk.items, chunk.count, d_iq }, results);
        });
        status_when_due(samples_read(), d_sample_rate, [this] { return engine_counters(); });
    }

    void finish() override
    {
        report([&](std::vector<Result>& results) { d_engine.finish(results); });
    }

    //! Publishes without the lock, since a slow reader must not hold up a setter.
    template <class Find>
    void report(Find find)
    {
        std::vector<Result> results;
        {
            const std::lock_guard lock(d_mutex);
            find(results);
        }
        for (const Result& result : results) {
            publish(d_port, to_pdu(result));
        }
    }

    const char* d_port;
    bool d_iq;
    double d_sample_rate;
    mutable std::mutex d_mutex;
    Engine d_engine;
};

} // namespace gr::kernelsense
