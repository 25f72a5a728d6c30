#pragma once

#include <gnuradio/sync_block.h>

namespace gr::kernelsense {

/*!
 * \brief Gets a block an input buffer of 131,072 samples.
 *
 * With GNU Radio's usual 8,192, waking threads costs more than the work does. Buffers are sized
 * by the reader's output multiple, so that is large until they exist, and one while it runs.
 */
template <class Base = gr::sync_block>
class roomy_input : virtual public Base
{
public:
    //! Runs just before the buffers are made. Whoever caps the output wants low latency
    //! instead.
    bool check_topology(int /*inputs*/, int outputs) override
    {
        const long cap = outputs > 0 ? this->max_output_buffer(0) : 0;
        this->set_output_multiple(cap > 0 && cap < 2L * d_multiple ? 1 : d_multiple);
        return true;
    }

    bool start() override
    {
        this->set_output_multiple(1);
        return true;
    }

protected:
    //! `span` is the samples behind one item.
    explicit roomy_input(std::size_t span = 1)
        : d_multiple(static_cast<int>(std::max<std::size_t>(1, 65535 / span)))
    {
    }

private:
    int d_multiple;
};

} // namespace gr::kernelsense
