#pragma once

#include "base/dense.h"

namespace gr::kernelsense {

constexpr index_t box_cells = 4; //!< steps in a pattern's length, at which it is tried

//! For places that are not negative. std::lround() would be a call for each.
inline index_t nearest_block(double sample, double per_sample)
{
    return static_cast<index_t>(2 * sample * per_sample + 1) / 2;
}

//! Running sums of x[n + lag] x*[n], so that the sum over any stretch is one subtraction.
class lag_sums
{
public:
    //! Sums are kept at every `block` samples.
    void assign(const Eigen::Ref<const complexes>& x, index_t lag, index_t block);

    index_t samples() const { return (d_sums.size() - 1) * d_block; }
    std::complex<double> until(double sample) const
    {
        return d_sums[std::min(d_sums.size() - 1, nearest_block(sample, d_per_sample))];
    }

private:
    index_t d_block = 1;
    double d_per_sample = 1;
    complexes d_products;
    Eigen::ArrayXcd d_sums;
};

//! Running sums of abs(x[n])^2, likewise.
class energy_sums
{
public:
    void assign(const Eigen::Ref<const complexes>& x, index_t block);

    double between(double first, double end) const { return until(end) - until(first); }

private:
    double until(double sample) const
    {
        return d_sums[std::min(d_sums.size() - 1, nearest_block(sample, d_per_sample))];
    }

    double d_per_sample = 1;
    doubles d_sums;
};

//! How lag products are folded. All is in samples.
struct fold_plan {
    double lag = 0;
    double period = 0;
    double length = 0; //!< of the part of each period that is correlated
    double first = 0;
    double end = 0;
    double slip = 0; //!< a gap between two periods
    double slip_at = INFINITY;
    bool steady = false; //!< every period has the pattern

    //! The places at which a period is tried.
    index_t phases() const;
    double periods() const { return (end - first - slip) / period; }
    //! Two periods are needed to tell what repeats from what does not.
    bool is_long_enough() const { return periods() >= 2.1; }
    //! Of the estimate of the noise.
    double freedom() const;
};

//! The phase of the period at which lag products add up best.
struct fold_peak {
    double power = 0;        //!< over what noise gives
    double uncapped = 0;     //!< which tells better between two that are both beyond doubt
    double mean_product = 0; //!< its magnitude
};

/*!
 * \brief Folds lag products at a period, and slides a box over the result.
 *
 * The noise is measured from how the same phase differs between periods, so neither colour nor
 * level matters. It is raised at phases where a burst put more energy. A correlation that is
 * there at every phase is the spectrum's, and is left out.
 */
class lag_fold
{
public:
    //! The lag is half-way between those of the two sums, which may be the same.
    //! A peak that is under `notable` may be overstated.
    fold_peak operator()(const lag_sums& lower, const lag_sums& upper,
                         const energy_sums& energies, const fold_plan& plan, double notable);

private:
    Eigen::ArrayXcd d_edges;
    complexes d_boxes;
    complexes d_box_sums;
    floats d_box_energies;
    floats d_scatter; //!< of each phase's boxes about their mean
    floats d_counts;
    floats d_powers;
};

} // namespace gr::kernelsense
