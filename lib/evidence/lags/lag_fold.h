#pragma once

#include "base/dense.h"

namespace gr::kernelsense {

constexpr index_t box_cells = 4; //!< steps in a pattern's length, at which it is tried

//! Running sums that are kept at every few samples, so that the sum over any stretch is one
//! subtraction.
template <class T>
class running_sums
{
public:
    index_t samples() const { return (d_sums.size() - 1) * d_block; }
    //! For places that are not negative. std::lround() would be a call for each.
    T until(double sample) const
    {
        return d_sums[std::min(d_sums.size() - 1,
                               static_cast<index_t>(2 * sample * d_per_sample + 1) / 2)];
    }

protected:
    void resize(index_t blocks, index_t block)
    {
        d_block = block;
        d_per_sample = 1.0 / block;
        d_sums.resize(blocks + 1);
        d_sums[0] = 0;
    }

    index_t d_block = 1;
    double d_per_sample = 1;
    Eigen::Array<T, Eigen::Dynamic, 1> d_sums;
};

//! Of x[n + lag] x*[n].
class lag_sums : public running_sums<std::complex<double>>
{
public:
    void assign(const Eigen::Ref<const complexes>& x, index_t lag, index_t block);
    //! The sums over steps of so many samples, one after another from `first`.
    void cells_from(double first, double step, Eigen::Ref<complexes> cells) const;

private:
    complexes d_products;
};

//! Of abs(x[n])^2. Few windows need them, so they are summed when first asked for.
class energy_sums : running_sums<double>
{
public:
    //! The samples must last until the next call.
    void assign(const Eigen::Map<const complexes>& x, index_t block);
    double between(double first, double end);

private:
    const std::complex<float>* d_unsummed = nullptr;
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
    fold_peak operator()(const lag_sums& lower, const lag_sums& upper, energy_sums& energies,
                         const fold_plan& plan, double notable);

private:
    complexes d_cells;
    complexes d_upper_cells;
    floats d_boxes; //!< I and Q in turn
    floats d_squares;
    complexes d_box_sums;
    floats d_box_energies;
    floats d_scatter; //!< of each phase's boxes about their mean
    floats d_counts;
    floats d_powers;
};

} // namespace gr::kernelsense
