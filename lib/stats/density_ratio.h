#pragma once

#include "kernels/gram.h"
#include "stats/resampling.h"

namespace gr::kernelsense {

/*!
 * \brief KDR: the mean over the first sample of the log of a fitted density ratio.
 *
 * The ratio is a sum, with weights of zero or more, of kernels centred on up to 100 of the
 * pooled vectors. It has mean one over the second sample, and is fitted by maximum likelihood.
 */
class density_ratio
{
public:
    //! The Gram matrix is not centred. If it has negative entries, a constant is added to it.
    explicit density_ratio(const matrix<double>& gram);

    //! A few steps of the fit are enough to rank splits, if all get the same number.
    doubles operator()(const splits& s, bool to_the_top = false);

private:
    gram_columns<float> d_by_vector{ kernel::linear() };
    gram_columns<float> d_by_center{ kernel::linear() };
};

} // namespace gr::kernelsense
