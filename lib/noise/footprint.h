#pragma once

#include "noise/measurement.h"

namespace gr::kernelsense {

//! Where a sensor's transmitters may lie, in slots. What is there cannot simply be learned as
//! noise.
struct footprint {
    using mask = Eigen::Array<bool, Eigen::Dynamic, 1>;
    //! A narrow signal's PSD, and the shifts at which it is sought.
    struct outline {
        floats shape; //!< without its smooth part
        double middle;
        double width;
        std::vector<index_t> shifts;
    };

    mask power;                      //!< they may have power there
    mask lines;                      //!< they may have a line there, or detail as fine as one
    double weakest_pilot = INFINITY; //!< that is found in most windows, over a slot's noise
    std::vector<outline> narrow;
    index_t sideband_reach = 0; //!< the widest spacing of lines that could be one such signal
    span near_dc;               //!< where a receiver has close combs of its own

    explicit footprint(const spectrum_layout& layout)
        : power(mask::Constant(layout.slots, false)), lines(power)
    {
        constexpr double reach = 0.01; // of the sample rate
        const double slots_in_bin = static_cast<double>(layout.slots) / layout.bins;
        near_dc = { std::lround((-layout.first_bin - reach * layout.length) * slots_in_bin),
                    std::lround((-layout.first_bin + reach * layout.length) * slots_in_bin) };
    }
};

} // namespace gr::kernelsense
