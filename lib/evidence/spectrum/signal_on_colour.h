#pragma once

#include "evidence/spectrum/spectral_plan.h"

namespace gr::kernelsense {

/*!
 * \brief Parts a detected signal from the receiver's colour, so that its outline can be
 * checked.
 *
 * The smooth colour that a window was divided by took the signal's broad outline with it. The
 * signal's sharp detail says how strong it is, and so how much of that colour was its own.
 */
struct signal_on_colour {
    floats gains;                      //!< of each cell, which give the outline back
    std::optional<double> known_floor; //!< the recording's level, after those gains
    floats noise;                      //!< in each cell, over its mean in the band
    bool is_dwarfed = false; //!< sharp detail that is not the signal's stands far above it
    //! The SNR by the broad outline alone, if there is a recording and it is beyond chance.
    double outline_snr = NAN;

    //! For noise that has no colour.
    explicit signal_on_colour(index_t cells) : gains(floats::Ones(cells)), noise(gains) {}
    //! `basis` spans the smooth colour in parts, or is empty if the signal has none of it. The
    //! template is shifted by `shift` cells.
    signal_on_colour(const spectral_plan& plan, const Eigen::MatrixXf& basis,
                     const observation& seen, const floats& cells, index_t shift);
};

} // namespace gr::kernelsense
