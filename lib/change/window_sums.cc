#include "change/window_sums.h"

namespace gr::kernelsense {

window_sums::window_sums(index_t most, index_t longest)
    : d_sums(matrix<double>::Zero(longest + 1, most + 1)), d_own(doubles::Zero(most + 1)),
      d_own_before(d_own)
{
}

void window_sums::push(const double* row)
{
    d_size = std::min(d_size + 1, d_sums.cols() - 1);
    const double* before = &d_sums(d_newest, 0);
    d_newest = d_newest + 1 < d_sums.rows() ? d_newest + 1 : 0;
    double* now = &d_sums(d_newest, 0);
    // Two steps at a time, since each addition must wait for the one before it.
    double added = -row[0];
    index_t count = 1;
    for (; count < d_size; count += 2) {
        const double nearer = 2 * row[1 - count];
        const double both = nearer + 2 * row[-count];
        now[count] = before[count - 1] + (added + nearer);
        added += both;
        now[count + 1] = before[count] + added;
    }
    if (count == d_size) {
        now[count] = before[count - 1] + added + 2 * row[1 - count];
    }
    d_own.swap(d_own_before);
    d_own.segment(1, d_size) = d_own_before.head(d_size) + row[0];
}

double window_sums::distance(index_t window) const
{
    const auto w = static_cast<double>(window);
    const auto m = static_cast<double>(d_size - window);
    const double recent = sum(0, window);
    const double earlier = sum(window, d_size - window);
    return std::max(0.0, recent / (w * w) + earlier / (m * m) -
                             (sum(0, d_size) - recent - earlier) / (w * m));
}

double window_sums::spread(index_t window) const
{
    const auto m = static_cast<double>(d_size - window);
    return std::max(0.0, (d_own[d_size] - d_own[window] - sum(window, d_size - window) / m) /
                             std::max(1.0, m - 1));
}

} // namespace gr::kernelsense
