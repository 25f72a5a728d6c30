#pragma once

#include <gnuradio/kernelsense/kernel.h>

namespace gr::kernelsense {

struct segment_settings {
    //! The default is Gaussian, on columns of equal spread. With it, and with neither `cuts`
    //! nor `penalty`, a series that is better told as straight lines is cut at their corners.
    std::optional<kernel> similarity;
    std::optional<std::size_t> cuts;
    std::optional<double> penalty; //!< for each cut, in the units of the cost
    std::size_t min_size = 2;
};

/*!
 * \brief The first index of each new segment.
 *
 * The cost is the scatter of each segment about its mean in feature space. With `cuts` or
 * `penalty` the search is exact up to 50,000 vectors, and with neither up to 8,192. Longer
 * inputs are searched in blocks, on a low-rank feature map, and each cut is then refined.
 */
std::vector<std::size_t> segment(rows_view<float> x, const segment_settings& settings);
std::vector<std::size_t> segment(rows_view<double> x, const segment_settings& settings);

} // namespace gr::kernelsense
