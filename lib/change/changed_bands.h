#pragma once

#include "base/dense.h"

#include <gnuradio/kernelsense/change_detection.h>

namespace gr::kernelsense {

//! Two estimates of a power spectrum, and the standard error of their difference.
struct spectrum_pair {
    doubles before;
    doubles after;
    doubles error;

    //! From spectra in rows. The error is what it would be if nothing had changed.
    static spectrum_pair of(rows_view<float> earlier, rows_view<float> later);
};

//! The bands that moved by `sigmas` errors and `least_db`, largest first. Edges count bins.
std::vector<band_change> changed_bands(const spectrum_pair& spectra, double sigmas,
                                       double least_db);

} // namespace gr::kernelsense
