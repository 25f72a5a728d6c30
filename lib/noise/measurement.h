#pragma once

#include "base/dense.h"

#include <gnuradio/kernelsense/reason.h>

namespace gr::kernelsense {

//! A run of neighbouring bins, parts or blocks.
struct span {
    index_t first = 0;
    index_t end = 0;

    index_t size() const { return end - first; }
    bool overlaps(const span& other) const { return first < other.end && other.first < end; }
};

//! The runs of places, from 0 to `count`, at which `holds`.
template <class Test>
std::vector<span> runs_where(index_t count, Test holds)
{
    std::vector<span> runs;
    for (index_t i = 0; i < count; ++i) {
        if (!holds(i)) {
            continue;
        }
        if (runs.empty() || runs.back().end != i) {
            runs.push_back({ i, i });
        }
        ++runs.back().end;
    }
    return runs;
}

//! How a window is cut into transforms, and which of their bins are judged.
struct spectrum_layout {
    bool iq = true;
    index_t length = 0;    //!< samples in a transform
    index_t segments = 0;  //!< transforms in a window
    index_t first_bin = 0; //!< counted from DC, so it may be negative
    index_t bins = 0;
    double bin_width = 0; //!< Hz
    index_t parts = 0;    //!< equal parts of the judged band, on which colour is measured
    index_t slots = 0;    //!< finer ones, about as wide as a spur, in which lines are sought
    int colour_order = 0; //!< of the polynomials that count as smooth colour

    index_t whole_bins() const { return iq ? length : length / 2; }
    bool is_whole_band() const { return bins == whole_bins(); }
    double low_edge() const { return (first_bin - 0.5) * bin_width; }
    double width() const { return bins * bin_width; }
    //! Those of the judged bins that lie in a band, which is in Hz.
    span bins_within(double center, double band_width) const
    {
        const auto bin_at = [&](double hertz) {
            return std::clamp<index_t>(std::lround((hertz - low_edge()) / bin_width), 0, bins);
        };
        return { bin_at(center - band_width / 2), bin_at(center + band_width / 2) };
    }
    //! Independent bins behind each of so many equal groups.
    double count_in(index_t groups) const
    {
        return static_cast<double>(segments) * bins / groups;
    }
};

//! A window with the receiver's DC offset removed.
struct conditioned_window {
    cause fault = cause::none; //!< if it cannot be judged, in which case nothing else is valid
    sample_view samples;
    double power = 0; //!< of the band that is judged, without DC but with any impulses
    double dc_power = 0;
    double clipped = 0; //!< the share of I and Q values that an overload piled up at the rails
};

//! That window without its impulses and images.
struct cleaned_window : conditioned_window {
    //! How much a level that varies within the window adds to the PSD's variance, as a ratio.
    double unevenness = 1;
    double blanked_share = 0; //!< of the window's power
    double floor = 0;         //!< the median of the PSD
    double strong_power = 0;  //!< of the signals that stand far above the floor
};

/*!
 * \brief All that is measured of one window. Every template reads the same one.
 *
 * It borrows from the scratch space that it was made in, until that takes another window.
 */
struct measurement : cleaned_window {
    //! From the lowest judged bin up. Its mean over the whole band is the window's power.
    Eigen::Map<const floats> psd{ nullptr, 0 };
    Eigen::Map<const floats> parts{ nullptr, 0 }; //!< its means
    //! If the front end is coherent: each segment's complex bins from DC up, scaled like `psd`.
    rows_view<std::complex<float>> spectra{};
};

} // namespace gr::kernelsense
