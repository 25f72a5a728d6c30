#pragma once

#include "kernels/gram.h"

// Gram matrices that are held whole, as the hypothesis tests hold them.

namespace gr::kernelsense {

//! The Gram matrix of rows with themselves, whole, from half the work.
matrix<double> full_gram(const kernel& k, rows_view<double> rows);

//! w'Kw for each row w of `weights`, from the lower half of K, with products in precision T.
template <class T>
doubles quadratic_forms(const matrix<double>& gram, const matrix<double>& weights);

//! Centres a Gram matrix in feature space.
void center(matrix<double>& gram);

} // namespace gr::kernelsense
