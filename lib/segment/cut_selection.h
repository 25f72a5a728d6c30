#pragma once

#include "segment/optimal_cuts.h"

// How many cuts a series deserves.
namespace gr::kernelsense {

//! One segment's fit in each column: a level at its middle, and a slope.
struct line_fit {
    Eigen::RowVectorXd level;
    Eigen::RowVectorXd slope;
    double middle;

    line_fit(const matrix<double>& series, index_t first, index_t end, bool sloped);
    auto at(double time) const { return level + (time - middle) * slope; }
};

matrix<double> residuals(const matrix<double>& series, const cut_list& cuts, bool sloped);

struct cut_model {
    bool sloped = false;
    index_t min_size = 2;
    double least_penalty = 0;
    double unseen_variance = 0; //!< of the feature space that the series leaves out
};

/*!
 * \brief Uses the smallest penalty that exceeds the gain expected from the residual noise
 * alone.
 *
 * `series` is the feature space that `gain` works in, or its leading part.
 */
cut_list justified_cuts(segment_gain& gain, const matrix<double>& series,
                        const cut_model& model);

//! Cuts at the corners of straight lines, if those tell the series better than `level_cuts` do.
std::optional<cut_list> corners(const matrix<double>& series, const cut_list& level_cuts,
                                index_t min_size);

//! Pulls in the values that stand far from their neighbours, as lone outliers do.
void tame_outliers(matrix<double>& series);

} // namespace gr::kernelsense
