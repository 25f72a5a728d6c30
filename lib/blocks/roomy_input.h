#pragma once

#include <gnuradio/sync_block.h>

namespace gr::kernelsense {

/*!
 * \brief Gets a sink an input buffer of 131,072 samples.
 *
 * With GNU Radio's usual 8,192, waking threads costs more than the work does. Buffers are sized
 * by the reader's output multiple, so that is large until they exist, and one while it runs.
 */
class roomy_input : virtual public gr::sync_block
{
public:
    bool start() override
    {
        set_output_multiple(1);
        return true;
    }

    bool stop() override
    {
        set_output_multiple(d_multiple);
        return true;
    }

protected:
    explicit roomy_input(std::size_t vlen = 1)
        : d_multiple(static_cast<int>(std::max<std::size_t>(1, 65535 / vlen)))
    {
        set_output_multiple(d_multiple);
    }

private:
    int d_multiple;
};

} // namespace gr::kernelsense
