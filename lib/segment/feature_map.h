#pragma once

#include "kernels/gram.h"

namespace gr::kernelsense {

//! Nystrom's approximation of a kernel's feature space, along the leading axes of some
//! landmarks.
class feature_map
{
public:
    feature_map(const kernel& k, const matrix<double>& landmarks, index_t most_rank);

    matrix<double> operator()(const matrix<double>& vectors) const;

private:
    gram_columns<double> d_landmarks;
    gram_columns<double> d_whitening{ kernel::linear() };
};

} // namespace gr::kernelsense
