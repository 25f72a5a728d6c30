#pragma once

#include "scan/emitters.h"
#include "scan/occupancy.h"

namespace gr::kernelsense {

//! The limits of a burst's patience, in rows.
struct patience_limits {
    double least;
    double most;
};

//! One or more pulses of one transmitter. Times are in rows and frequencies in bins, so their
//! product is a time-bandwidth product.
struct burst {
    double start = 0;
    double end = 0;
    occupancy band;
    double energy = 0;   //!< over that of one cell of noise
    double evidence = 0; //!< nats
    double on = 0;       //!< the time for which it was on
    double flat = 0;     //!< the part of that which was in pulses with a flat envelope
    double pulses = 1;
    double longest_pulse = 0;
    double longest_gap = 0;
    double last_pulse = 0; //!< its length
    fingerprint looks;

    double power() const { return energy / on; }
    //! Whether its pulses are bare carrier, and so carry a message only in their timing.
    bool is_keyed() const;
    //! Whether its pulses are too short for their width to carry a message of their own.
    bool is_tone() const;
    //! The longest silence that would not end it.
    double patience(patience_limits limits) const;
    //! The silence that could not be told from its being on.
    double blind_time() const;
    //! Takes in a burst that starts no earlier.
    void add(const burst& later);
};

burst one_pulse(double start, double end, double energy, bool is_flat);

} // namespace gr::kernelsense
