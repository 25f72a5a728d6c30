#pragma once

#include "scan/channel.h"

namespace gr::kernelsense {

struct pulse : span {
    double energy = 0;   //!< above the noise, in units of one sample of it
    double evidence = 0; //!< nats
    bool is_flat = true; //!< its envelope is, as far as the noise lets that be seen
};

/*!
 * \brief The runs of a channel's samples in which its signal is on. There is at least one.
 *
 * They are the likeliest path of a two-state chain, whose every pulse has a price, so a fade is
 * no gap and a peak of noise is no pulse. One that `was_on` before the first sample, or
 * `stays_on` after the last, has paid already.
 */
std::vector<pulse> pulses_in(const channel& own, bool was_on, bool stays_on);

} // namespace gr::kernelsense
