#pragma once

#include "noise/noise_model.h"

namespace gr::kernelsense {

//! Tells whether a window's spectrum is plainly not that of the noise, whatever its level.
class shape_check
{
public:
    //! `site_noise` allows for smooth colour that the noise recording did not have.
    shape_check(const noise_windows& noise, const noise_profile& profile,
                const observer& through, bool site_noise);

    bool differs(const floats& power);

private:
    //! The band cut into equal parts, and how high the highest may stand over the usual one.
    struct scale {
        index_t parts;
        double limit;
    };

    std::vector<double> peaks(const floats& power);

    floats d_whitening;
    floats d_whitened;
    std::vector<scale> d_scales; //!< finest first; each count divides the one before
};

} // namespace gr::kernelsense
