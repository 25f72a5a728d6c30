#pragma once

#include "scan/burst.h"

#include <gnuradio/kernelsense/scanning.h>

namespace gr::kernelsense {

//! The bursts of one transmission so far.
class track
{
public:
    explicit track(const burst& first);

    const burst& whole() const { return d_whole; }
    //! How well a burst would follow on, or zero if it is of another transmission.
    double affinity(const burst& next, patience_limits limits) const;
    void add(const track& later);

    std::optional<transmission> announced; //!< as it was reported while it was on

private:
    struct share {
        double low;
        double high;
        double body_low;
        double body_high;
        double energy;
    };

    //! Whether a burst is only a by-product or a fragment of this transmission.
    bool has_as_part(const burst& other) const;
    void measure_band();

    burst d_whole;
    burst d_latest;
    std::vector<share> d_shares; //!< of the bursts, with like ones merged
};

//! Joins bursts into transmissions.
class track_list
{
public:
    explicit track_list(patience_limits limits) : d_limits(limits) {}

    void add(std::vector<burst> bursts);
    //! Removes those that nothing found after row `searched` could belong to, earliest first.
    std::vector<track> take_ended(double searched);
    std::list<track>& open() { return d_tracks; }

private:
    void join_tracks();

    patience_limits d_limits;
    std::list<track> d_tracks;
};

} // namespace gr::kernelsense
