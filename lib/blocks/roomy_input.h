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
    bool start() override
    {
        this->set_output_multiple(1);
        return true;
    }

    bool stop() override
    {
        this->set_output_multiple(d_multiple);
        return true;
    }

protected:
    //! `span` is the samples behind one item.
    explicit roomy_input(std::size_t span = 1)
        : d_multiple(static_cast<int>(std::max<std::size_t>(1, 65535 / span)))
    {
        this->set_output_multiple(d_multiple);
    }

private:
    int d_multiple;
};

} // namespace gr::kernelsense
