#pragma once

#include "base/dense.h"

namespace gr::kernelsense {

/*!
 * \brief The sums of a sliding Gram matrix that give the MMD at every split of its vectors.
 *
 * Each step only adds to the sums of the step before, and a sum is dropped when it leaves the
 * view. Nothing is subtracted, so rounding errors cannot build up.
 */
class window_sums
{
public:
    //! Keeps `most` vectors in view, and can split off up to `longest` of them.
    window_sums(index_t most, index_t longest);

    void clear() { d_size = 0; }
    //! `row` points at k(x, x), with k of x and each earlier vector in view lying before it.
    void push(const double* row);

    index_t size() const { return d_size; }
    index_t longest() const { return std::min(d_sums.rows() - 1, d_size - 1); }
    //! The squared distance between the means of the last `window` vectors and of the rest.
    double distance(index_t window) const;
    //! The variance in feature space of all but the last `window` vectors.
    double spread(index_t window) const;

private:
    //! Over all pairs of the `count` vectors that ended `ago` steps back.
    double sum(index_t ago, index_t count) const { return d_sums(row_of(ago), count); }
    index_t row_of(index_t ago) const
    {
        return d_newest - ago + (ago > d_newest ? d_sums.rows() : 0);
    }

    matrix<double> d_sums;
    doubles d_own; //!< k(x, x) summed over the last so many vectors
    doubles d_own_before;
    index_t d_newest = 0;
    index_t d_size = 0;
};

} // namespace gr::kernelsense
