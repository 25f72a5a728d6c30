#pragma once

#include "kernels/gram.h"

#include <gnuradio/kernelsense/change_detection.h>

namespace gr::kernelsense {

//! The distance from each row to the next.
inline doubles steps_between(const matrix<double>& rows)
{
    return (rows.bottomRows(rows.rows() - 1) - rows.topRows(rows.rows() - 1)).rowwise().norm();
}

/*!
 * \brief A kernel fitted to one stretch of a stream.
 *
 * KFDA is MMD after whitening, and whitening by a fixed covariance is only another kernel:
 * k(x, y) less a product of a few coordinates of each. Those are appended to the vectors.
 */
class regime_kernel
{
public:
    regime_kernel(const change_settings& settings, rows_view<double> sample);

    //! How many of the sample's first vectors it learned too well to be tested on.
    index_t vectors_used() const { return d_vectors_used; }
    //! The mean distance between neighbours, as embed() scales them.
    double usual_step() const { return d_usual_step; }
    bool mostly_equal() const { return d_mostly_equal; }
    index_t dimensions() const { return d_origin.size(); }
    index_t width() const { return d_origin.size() + d_projection.rows(); }
    //! The order of the kernel's values, under which a spread is only rounding error.
    double resolution() const { return d_resolution; }
    //! Writes the vectors as evaluate() needs them, each in width() numbers.
    void embed(rows_view<double> vectors, double* out) const;

    //! Embedded vectors, packed once to be compared with many.
    struct columns {
        gram_columns<double> plain;
        gram_columns<double> whitening{ kernel::linear() };
    };
    columns no_columns() const { return { gram_columns<double>(d_kernel) }; }
    void pack(rows_view<double> embedded, columns& packed, bool afresh) const;
    //! Fills in the columns of `out` from `first` on.
    void evaluate(rows_view<double> embedded, const columns& packed, index_t first,
                  matrix<double>& out);
    matrix<double> gram(rows_view<double> embedded);

private:
    rows_view<double> plain_part(rows_view<double> embedded) const;
    rows_view<double> whitening_part(rows_view<double> embedded) const;

    index_t d_vectors_used = 0;
    double d_resolution = 1;
    double d_usual_step = 0;
    bool d_mostly_equal = false;
    Eigen::RowVectorXd d_origin;
    Eigen::RowVectorXd d_scale;
    kernel d_kernel;
    gram_columns<double> d_landmarks;
    matrix<double> d_projection;
    gram_columns<double> d_by_projection{ kernel::linear() };
    matrix<double> d_removed;
};

} // namespace gr::kernelsense
