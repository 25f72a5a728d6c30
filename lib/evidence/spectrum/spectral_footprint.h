#pragma once

#include "evidence/spectrum/spectral_plan.h"

namespace gr::kernelsense {

//! Where a plan's transmitter may lie, at any of its carrier offsets.
class spectral_footprint
{
public:
    explicit spectral_footprint(const spectral_plan& plan);

    void add_to(footprint& transmitters) const;
    //! Puts the floor in the cells of each signal that cannot be the transmitter, because it
    //! lies elsewhere, or is far too narrow. It would sway the match all the same.
    void remove_strangers(const observation& seen, floats& cells) const;

private:
    const spectral_plan& d_plan;
    footprint::mask d_pilots; //!< of cells
    footprint::mask d_power;
};

} // namespace gr::kernelsense
