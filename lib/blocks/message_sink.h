#pragma once

#include "base/require.h"
#include "blocks/outbox.h"

#include <gnuradio/block.h>

namespace gr::kernelsense {

//! A block with only message ports. GNU Radio would end it with the first of its producers.
class message_sink : virtual public gr::block
{
protected:
    message_sink(const std::vector<std::string>& ports, int producers) : d_running(producers)
    {
        require(producers >= 1, "producers must be at least 1, not {}", producers);
        for (std::size_t i = 0; i < ports.size(); ++i) {
            message_port_register_in(pmt::intern(ports[i]));
            set_msg_handler(pmt::intern(ports[i]),
                            [this, i](const pmt::pmt_t& message) { receive(i, message); });
        }
        set_msg_handler(pmt::intern("system"), [this, ports](const pmt::pmt_t& message) {
            if (--d_running > 0 || outbox::any_feeds(*this)) {
                return;
            }
            for (std::size_t i = 0; i < ports.size(); ++i) {
                while (const pmt::pmt_t late = delete_head_nowait(pmt::intern(ports[i]))) {
                    receive(i, late);
                }
            }
            finish();
            system_handler(message);
        });
    }

    virtual void receive(std::size_t port, const pmt::pmt_t& message) = 0;
    virtual void finish() {}

private:
    int d_running;
};

} // namespace gr::kernelsense
