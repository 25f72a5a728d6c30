#pragma once

#include "dsp/fourier.h"
#include "noise/measurement.h"

// What a strong signal does to the rest of the band: its image, its leakage, and the impulses
// that it hides.
namespace gr::kernelsense {

//! The PSD of a window's whole band, from its lowest bin up, with the complex bins behind it.
struct whole_spectrum {
    const spectrum_layout& layout;
    Eigen::Map<floats> psd;
    std::complex<float>* rows; //!< a row for each segment, from DC up
    index_t stride;

    //! Where a row keeps a bin of the PSD. For IQ, the band is a circle.
    index_t place_of(index_t bin) const
    {
        return layout.iq ? wrap(bin - layout.length / 2, layout.length) : bin;
    }
    std::complex<float>* row(index_t segment) const { return rows + segment * stride; }
};

//! The runs of bins that stand far above the floor.
struct strong_signals {
    float floor = 0; //!< the median of the band
    std::vector<span> runs;
    double power = 0; //!< in the runs, as a share of the window's like `floor`
    //! Those that are too high to be the random peaks in an impulse's own spectrum.
    std::vector<span> highest_runs;
    double highest_power = 0;

    //! `parts` are the means of the PSD.
    strong_signals(const whole_spectrum& spectrum, const floats& parts);
};

//! Transforms one segment back to samples, without its highest runs.
sample_view background_of(const whole_spectrum& spectrum, const strong_signals& strong,
                          index_t segment, fourier& backward);

/*!
 * \brief Subtracts the image that an imbalance of I and Q makes of each part of the band.
 *
 * An image is coherent with the conjugate of its source, and far weaker. Each part has its own
 * estimate, since the imbalance varies with frequency. Returns whether there was any.
 */
bool cancel_images(whole_spectrum& spectrum, const strong_signals& strong, const floats& parts);

/*!
 * \brief Measures the PSD around the strong signals again, with a taper that stops their
 * leakage.
 *
 * Tapering the whole band would cost a weak signal up to 1.8 dB. Leakage varies slowly from bin
 * to bin, so taking each bin's local mean off it does the same only where it is needed. The
 * front end's own taper has stopped it `farthest` bins away.
 */
void suppress_leakage(whole_spectrum& spectrum, const strong_signals& strong, index_t farthest);

} // namespace gr::kernelsense
