#pragma once

#include <array>
#include <vector>

namespace gr::kernelsense {

/*!
 * \brief Learns the value that a statistic crosses once in so many steps.
 *
 * It keeps the statistic's first three moments and its highest peaks. The Gamma law with those
 * moments is the prior belief about the tail, and the observed peaks correct its height and
 * its slope. Each error of estimation is charged to the threshold, so it starts
 * high and comes down. Peaks are taken over blocks, so the steps may be correlated.
 */
class alarm_threshold
{
public:
    //! The statistic takes about `memory` steps to forget itself.
    alarm_threshold(double memory, double steps_per_alarm);

    void observe(double value);
    void set_steps_per_alarm(double steps);
    //! Infinite until enough has been observed.
    double value() const { return d_threshold; }
    //! The threshold with its distance from the mean stretched by `margin`.
    double with_margin(double margin) const { return d_mean + margin * (d_threshold - d_mean); }
    //! The most that an alarm's value counts for, so that a real burst teaches little.
    double ceiling() const { return d_ceiling; }

private:
    struct era {
        double steps = 0;
        double sum = 0;
        double squares = 0;
        double cubes = 0;
        std::vector<double> peaks; //!< highest first
    };

    void update();

    double d_memory;
    double d_steps_per_alarm;
    std::array<era, 2> d_eras; //!< this one and the last: older data is forgotten
    double d_block_peak;
    double d_block_steps = 0;
    double d_next_update = 0;
    double d_mean = 0;
    double d_threshold;
    double d_ceiling;
};

} // namespace gr::kernelsense
