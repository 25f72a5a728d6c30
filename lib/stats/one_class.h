#pragma once

#include "stats/resampling.h"

namespace gr::kernelsense {

//! KCD: the squared distance between two samples' means, each weighted by its one-class SVM.
//! Splits are ranked with a looser `tolerance` than the statistic itself needs.
doubles trimmed_mean_distance(const matrix<double>& gram, const splits& s, double nu,
                              double tolerance = 1e-5);

} // namespace gr::kernelsense
