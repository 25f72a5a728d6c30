#include "stats/memory.h"

namespace gr::kernelsense {

memory memory_of(const matrix<double>& series)
{
    const index_t size = series.rows();
    const double energy = series.squaredNorm();
    if (size < 8 || !(energy > 0)) {
        return {};
    }
    const auto correlation = [&](index_t lag) {
        return series.topRows(size - lag).cwiseProduct(series.bottomRows(size - lag)).sum() /
               energy;
    };

    memory found;
    found.first_lag = correlation(1);
    const double error = (series.transpose() * series).norm() / energy / std::sqrt(size);
    double sum = 0;
    double moment = 0;
    // Geyer's rule: pairs of lags are summed for as long as they stay positive.
    for (index_t lag = 1; lag + 1 < std::min<index_t>(size / 4, 4096); lag += 2) {
        const double near = correlation(lag);
        const double far = correlation(lag + 1);
        found.significant |= lag == 1 && std::max(std::abs(near), far) > 2.6 * error;
        if (std::abs(near) + far <= error) {
            break;
        }
        sum += std::abs(near) + far;
        moment += lag * std::abs(near) + (lag + 1) * far;
    }
    found.length = found.significant ? std::max(0.0, 2 * moment / (1 + 2 * sum)) : 0;
    return found;
}

matrix<double> leading_series(const matrix<double>& gram)
{
    matrix<double> series = spread_rows(view_of(gram), 32).transpose();
    for (index_t j = 0; j < series.cols(); ++j) {
        series(j * gram.rows() / series.cols(), j) =
            0; // a vector's likeness to itself is a spike
    }
    return series;
}

matrix<double> within_samples(matrix<double> series, index_t first_size)
{
    for (auto sample : { series.middleRows(0, first_size),
                         series.middleRows(first_size, series.rows() - first_size) }) {
        sample.rowwise() -= sample.colwise().mean().eval();
    }
    return series;
}

} // namespace gr::kernelsense
