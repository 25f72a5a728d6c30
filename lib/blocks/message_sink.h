#pragma once

#include "blocks/mailbox.h"

namespace gr::kernelsense {

//! The base of blocks with only message ports. They end with the last of their senders, where
//! GNU Radio would end them with the first.
class message_sink : virtual public gr::block, public mailbox
{
public:
    bool check_topology(int inputs, int outputs) override;
    bool start() override;

protected:
    //! It waits for at least so many `senders` to end, since other modules' are not known.
    message_sink(const std::vector<std::string>& inputs,
                 const std::vector<const char*>& outputs, int senders);

    virtual void receive(std::size_t input, const pmt::pmt_t& message) = 0;
    //! Called when the last message has been received.
    virtual void finish() {}
    void pause() override;

private:
    void note_end(const pmt::pmt_t& message);

    std::vector<pmt::pmt_t> d_inputs;
    int d_least_senders;
    int d_ends = 0;
    std::uint64_t d_dropped = 0; //!< and not yet reported
};

} // namespace gr::kernelsense
