#include "segment/optimal_cuts.h"

namespace gr::kernelsense {
namespace {

//! Holds a few rows of the Gram matrix at a time, so memory is linear in the length.
class kernel_segment_gain : public segment_gain
{
public:
    kernel_segment_gain(const kernel& k, const matrix<double>& vectors)
        : d_vectors(view_of(vectors)), d_columns(k, d_vectors), d_rows(batch, vectors.rows()),
          d_sums(doubles::Zero(vectors.rows())),
          d_inverse_lengths(doubles::LinSpaced(vectors.rows(), vectors.rows(), 1).inverse())
    {
    }

    void gains_to(index_t end, index_t first, double* gains) override
    {
        const index_t newest = end - 1;
        d_sums[newest] = 0;
        if (newest % batch == 0) {
            const index_t count = std::min<index_t>(batch, d_vectors.rows - newest);
            d_columns.evaluate_part(d_vectors.slice(newest, count), first, newest + count,
                                    d_rows.data(), d_rows.cols());
        }
        const double* row = &d_rows(newest % batch, 0);
        const double* inverse_lengths =
            d_inverse_lengths.data() + d_inverse_lengths.size() - end;
        double* sums = d_sums.data();
        double added = -row[newest] / 2;
        for (index_t s = newest; s >= first; --s) {
            added += row[s];
            sums[s] += added;
            gains[s] = 2 * sums[s] * inverse_lengths[s];
        }
    }

private:
    static constexpr index_t batch = 12;

    rows_view<double> d_vectors;
    gram_columns<double> d_columns;
    matrix<double> d_rows;
    doubles d_sums; //!< half the sum over all pairs, for the segment from each start
    doubles d_inverse_lengths;
};

class line_segment_gain : public segment_gain
{
public:
    line_segment_gain(const matrix<double>& series, bool sloped)
        : d_sloped(sloped), d_sums(Eigen::ArrayXXd::Zero(series.rows() + 1, series.cols())),
          d_moments(d_sums), d_times(doubles::LinSpaced(series.rows(), 0, series.rows() - 1))
    {
        for (index_t t = 0; t < series.rows(); ++t) {
            d_sums.row(t + 1) = d_sums.row(t) + series.row(t).array();
            d_moments.row(t + 1) = d_moments.row(t) + t * series.row(t).array();
        }
    }

    void gains_to(index_t end, index_t first, double* gains) override
    {
        const index_t count = end - first;
        const doubles lengths = end - d_times.segment(first, count);
        doubles levels = doubles::Zero(count);
        doubles slopes = doubles::Zero(count);
        for (index_t k = 0; k < d_sums.cols(); ++k) {
            const auto sums = d_sums(end, k) - d_sums.col(k).segment(first, count);
            levels += sums.square();
            if (d_sloped) {
                slopes += (d_moments(end, k) - d_moments.col(k).segment(first, count) -
                           sums * (end - (lengths + 1) / 2))
                              .square();
            }
        }
        Eigen::Map<doubles>(gains + first, count) =
            (levels + 12 * slopes / (lengths.square() - 1).max(1)) / lengths;
    }

private:
    bool d_sloped;
    Eigen::ArrayXXd d_sums;
    Eigen::ArrayXXd d_moments;
    doubles d_times;
};

} // namespace

std::unique_ptr<segment_gain> kernel_gain(const kernel& k, const matrix<double>& vectors)
{
    return std::make_unique<kernel_segment_gain>(k, vectors);
}

std::unique_ptr<segment_gain> line_gain(const matrix<double>& series, bool sloped)
{
    return std::make_unique<line_segment_gain>(series, sloped);
}

} // namespace gr::kernelsense
