#pragma once

#include "evidence/spectrum/band_edges.h"

namespace gr::kernelsense {

/*!
 * \brief Checks that what matched a template is that template, where it is strong enough to
 * tell.
 *
 * A correlation rises for any power in the right place. The transmitter also fills its whole
 * width, stops at its edges, and brings a spectrum to go with its pilot.
 */
struct spectral_fit {
    double floor = 1; //!< the noise under the signal, in the units of the cells
    double snr = NAN; //!< from the shape
    double snr_error = INFINITY;
    double log_likelihood = 0; //!< of the cells with this signal, over that with none
    bool has_holes = false;
    spill edges = spill::none;

    //! `cells` are whitened, and the template is shifted by `shift` cells. `colour_error` is
    //! the SNR that the noise's colour could mimic.
    spectral_fit(const spectral_plan& plan, const floats& cells, index_t shift,
                 std::optional<double> known_floor, bool site_noise, double colour_error);

    //! Whether a pilot that implies this SNR is too strong for the shape that came with it.
    bool outshone_by(double pilot_snr) const;

private:
    double d_colour_error;
};

} // namespace gr::kernelsense
