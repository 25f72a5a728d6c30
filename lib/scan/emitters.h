#pragma once

#include "evidence/modulation/embedding.h"

#include <list>

namespace gr::kernelsense {

//! What tells one device's transmissions from another's, whatever their level and length.
struct fingerprint {
    double centre = 0; //!< bins: the middle of the band that holds 80% of the power
    double width = 0;  //!< of that band
    double cells = 0;  //!< independent values that it was measured on
    std::optional<modulation_moments::estimate> modulation{};
    index_t octave = 0; //!< of the rate at which the modulation's lags are counted
};

//! Of samples whose noise has a power of one. Its variance takes in that of the message, which
//! has so many independent `cells`.
std::optional<modulation_moments::estimate> modulation_of(const Eigen::Ref<const complexes>& x,
                                                          double cells);

//! Groups transmissions as they come, by their distance from the mean of each group so far.
class emitter_list
{
public:
    //! The number of the group, which may be a new one.
    std::uint64_t identify(const fingerprint& looks);

private:
    struct emitter {
        std::uint64_t number;
        fingerprint mean;
    };

    std::list<emitter> d_emitters; //!< the latest heard first
    std::uint64_t d_count = 0;
};

} // namespace gr::kernelsense
