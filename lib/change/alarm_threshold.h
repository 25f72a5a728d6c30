#pragma once

#include <Eigen/Core>

#include <array>
#include <cmath>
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
    struct block {
        Eigen::Array4d sums = Eigen::Array4d::Zero(); //!< of the powers from 0 to 3
        double peak = -INFINITY;
    };
    struct era {
        Eigen::Array4d sums = Eigen::Array4d::Zero();
        std::vector<double> peaks; //!< highest first
    };

    void update();

    double d_memory;
    double d_steps_per_alarm;
    std::array<era, 2> d_eras; //!< this one and the last: older data is forgotten
    block d_block;
    block d_waiting;
    double d_next_update = 0;
    double d_mean = 0;
    double d_threshold;
    double d_ceiling;
};

} // namespace gr::kernelsense
