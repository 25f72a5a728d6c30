#pragma once

#include <gnuradio/block.h>
#include <gnuradio/kernelsense/typed_block.h>

namespace gr::kernelsense {

/*!
 * \brief Passes only the samples of each event or transmission on "in".
 *
 * A burst has a `burst` tag at each end, and starts with `opened_by` and the radio's own tags.
 * Events that overlap make one burst. Behind a radio, samples come out about a second late,
 * since their events must be known first.
 */
class gate_block : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<gate_block>;
    //! Enough for a demodulator's filters and loops to settle on noise, at common rates.
    static constexpr double default_before = 1e-3;
    static constexpr double default_after = 1e-3;

    //! `before` and `after` are the seconds that are passed around each event. If `match` is
    //! not empty, only events with that name open it.
    static sptr make(bool iq, double sample_rate, double before = default_before,
                     double after = default_after, const std::string& match = {});
};

using gate_c = typed_block<gate_block, true>;
using gate_f = typed_block<gate_block, false>;

} // namespace gr::kernelsense
