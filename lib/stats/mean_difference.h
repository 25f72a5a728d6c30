#pragma once

#include "kernels/whole_gram.h"
#include "stats/resampling.h"

namespace gr::kernelsense {

/*!
 * \brief The squared distance between two samples' means, for many splits at once.
 *
 * MMD measures it with the centred Gram matrix, KFDA with that matrix's smoother, and
 * Hotelling with whitened features.
 */
class mean_difference
{
public:
    enum class given { gram, features };

    //! `unbiased` leaves out each vector's likeness to itself. The matrix must outlive this.
    mean_difference(const matrix<double>& centered, given form, bool unbiased = false)
        : d_matrix(centered), d_form(form), d_unbiased(unbiased)
    {
    }

    //! The distance times n1 n2 / n, whose null law does not depend on the sizes. A lone split
    //! is taken as the observed one. Others are exact only as far as their rank against it
    //! needs.
    doubles operator()(const splits& s);

private:
    template <class T>
    doubles distances(const splits& s) const;

    const matrix<double>& d_matrix;
    given d_form;
    bool d_unbiased;
    index_t d_blocks = 0;
    matrix<double> d_by_block; //!< unless that is d_matrix itself
    double d_observed = NAN;
};

} // namespace gr::kernelsense
