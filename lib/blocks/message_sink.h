#pragma once

#include "kernels/require.h"

#include <gnuradio/block.h>

namespace gr::kernelsense {

//! A block with only a message port, "in". GNU Radio would end it with its first producer.
class message_sink : virtual public gr::block
{
protected:
    explicit message_sink(int producers) : d_running(producers)
    {
        require(producers >= 1, "producers must be at least 1, not {}", producers);
        const pmt::pmt_t in = pmt::intern("in");
        message_port_register_in(in);
        set_msg_handler(in, [this](const pmt::pmt_t& message) { receive(message); });
        set_msg_handler(pmt::intern("system"), [this, in](const pmt::pmt_t& message) {
            if (--d_running > 0) { return; }
            while (const pmt::pmt_t late = delete_head_nowait(in)) { receive(late); }
            finish();
            system_handler(message);
        });
    }

    virtual void receive(const pmt::pmt_t& message) = 0;
    virtual void finish() {}

private:
    int d_running;
};

} // namespace gr::kernelsense
