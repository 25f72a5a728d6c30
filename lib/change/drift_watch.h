#pragma once

#include "change/changed_bands.h"

namespace gr::kernelsense {

/*!
 * \brief Finds changes so gradual that a sliding reference would follow them.
 *
 * Each half minute is compared with a baseline that takes twenty minutes to follow. A drift
 * of 1 dB an hour stays a third of a decibel ahead of that; a band must be 2 dB ahead.
 */
class drift_watch
{
public:
    explicit drift_watch(double seconds_per_spectrum);

    //! The bands that have drifted, if this spectrum ends a period in which some newly have.
    std::vector<band_change> push(const floats& power);
    //! Starts from a new baseline, as after a change that was reported in another way.
    void reset();
    index_t period() const { return d_period; }

private:
    index_t d_period; //!< spectra
    double d_following;
    matrix<float> d_spectra;
    index_t d_held = 0;
    bool d_next_is_mixed = false; //!< its average began before the change
    doubles d_baseline;
    std::vector<band_change> d_moving; //!< reported, and still on their way
    int d_quiet_periods = 0;
};

} // namespace gr::kernelsense
