#pragma once

#include "base/dense.h"

#include <gnuradio/kernelsense/reason.h>

namespace gr::kernelsense {

//! How a window is cut into transforms, and which of their bins are judged.
struct spectrum_layout {
    bool iq = true;
    index_t length = 0;    //!< samples in a transform
    index_t segments = 0;  //!< transforms in a window
    index_t first_bin = 0; //!< counted from DC, so it may be negative
    index_t bins = 0;
    double bin_width = 0; //!< Hz

    bool is_whole_band() const { return bins == (iq ? length : length / 2); }
    double low_edge() const { return (first_bin - 0.5) * bin_width; }
    double width() const { return bins * bin_width; }
};

//! A window with the receiver's DC offset removed.
struct conditioned_window {
    cause fault = cause::none; //!< if it cannot be judged, in which case nothing else is valid
    sample_view samples;
    double power = 0; //!< of the band that is judged, without DC
    double dc_power = 0;
};

/*!
 * \brief All that is measured of one window. Every template reads the same one.
 *
 * It borrows from the scratch space that it was made in, until that takes another window.
 */
struct measurement : conditioned_window {
    //! From the lowest judged bin up. Its mean over the whole band is the window's power.
    Eigen::Map<const floats> psd{ nullptr, 0 };
    //! If the front end is coherent: each segment's complex bins from DC up, scaled like `psd`.
    rows_view<std::complex<float>> spectra;
};

} // namespace gr::kernelsense
