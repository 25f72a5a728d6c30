#pragma once

#include <gnuradio/kernelsense/decision.h>

#include <map>
#include <set>
#include <vector>

namespace gr::kernelsense {

//! Gathers several sensors' decisions by time and channel. `now` is any steady clock, in
//! seconds.
class decision_pool
{
public:
    struct fused {
        decision result;
        std::size_t sensors;
    };

    decision_pool(int sensors, double pfa, double patience, double slot);

    //! False if its slot has been given out already, or it has no time.
    bool add(int sensor, const decision& d, double now);
    //! The slots that no sensor need be waited for any longer, in order of time.
    std::vector<fused> take_ready(double now);
    //! For a new run, whose times may start again.
    void forget_clocks();

private:
    struct slot {
        double opened = 0;
        std::vector<decision> decisions;
        std::set<int> judging;
    };
    struct progress {
        double heard = NAN;
        double reached = -INFINITY; //!< the first slot that it may still add to
    };
    using key = std::pair<double, double>; //!< the slot's number, and the channel in kHz

    fused combine(const slot& s) const;

    double d_pfa;
    double d_patience;
    double d_slot;
    std::vector<progress> d_sensors;
    std::map<key, slot> d_open;
    std::map<double, double> d_given; //!< for each channel, the last slot given out
    double d_last_given = 0;
};

} // namespace gr::kernelsense
