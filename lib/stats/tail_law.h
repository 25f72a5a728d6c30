#pragma once

#include <functional>
#include <vector>

namespace gr::kernelsense {

//! Linear between two or more rising knots, and beyond them.
double interpolate(const std::vector<double>& from, const std::vector<double>& to, double x);

/*!
 * \brief The upper tail of a statistic, as a curve of -log p.
 *
 * The curve is linear between knots and goes on linearly past the last. That exponential tail
 * overstates the p-values of Gaussian-like statistics, so it errs toward fewer false alarms.
 */
class tail_law
{
public:
    struct draw {
        double statistic;
        double weight = 1; //!< null density over the density that it was drawn from
    };

    //! The identity: for a statistic that is -log p already.
    tail_law() = default;
    //! From an exact law, given as the point that is exceeded with probability p.
    static tail_law of_tail_points(const std::function<double(double)>& tail_point);
    //! From simulation. Knots stop where too few draws are left to place them.
    static tail_law of_draws(std::vector<draw> draws);
    /*!
     * \brief Corrects a model that real noise contradicts.
     *
     * Takes the model's -log p for windows of noise, worth `independent` independent ones.
     * Gives the identity unless they exceed its quantiles significantly often.
     */
    static tail_law correcting(std::vector<double> neg_log_ps, double independent);

    double neg_log_p(double statistic) const;
    double statistic_at(double neg_log_p) const;
    //! Stretches the law about its median.
    void widen(double factor);

private:
    std::vector<double> d_statistics{ 0, 1 };
    std::vector<double> d_neg_log_ps{ 0, 1 };
};

} // namespace gr::kernelsense
