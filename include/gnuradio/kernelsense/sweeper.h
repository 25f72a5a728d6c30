#pragma once

#include <gnuradio/kernelsense/survey.h>
#include <gnuradio/sync_block.h>

namespace gr::kernelsense {

/*!
 * \brief Steps a radio through a band plan. Connect "command" to the radio's command port.
 *
 * "decisions" gets `windows` PDUs for each channel in each sweep, and they are `invalid` where
 * it could not be measured. A radio that does not answer ends the flowgraph, with an error on
 * "status". With no `noise`, nothing is judged: the windows of each stop go out on "noise".
 */
class sweeper : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<sweeper>;
    static sptr make(const std::vector<channel>& channels, const sweep_settings& settings,
                     const band_judge::noise_lookup& noise);

    virtual double sensitivity_db(std::size_t channel, bool faded) = 0;
};

} // namespace gr::kernelsense
