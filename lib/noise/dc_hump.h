#pragma once

#include "noise/footprint.h"

namespace gr::kernelsense {

constexpr double most_dc_hump = 0.1; // of the noise's power: more is a signal

/*!
 * \brief The flicker noise that many receivers have around DC, learned with no recording.
 *
 * It is too narrow to be smooth colour, and would match a narrow template. It is told from one
 * by its cusp, and by having been there from the start.
 */
class dc_hump
{
public:
    explicit dc_hump(const spectrum_layout& layout);

    //! Takes a PSD in slots, with no colour, lines or hump, whose each is a mean of `count`
    //! bins. Until it `is_settled`, a signal's own lumps may look like anything.
    void update(const floats& slots, double count, bool is_settled,
                const footprint& transmitters);
    //! The slots that it may raise.
    span zone() const { return d_zone; }
    //! The noise in each of those, over the smooth colour.
    const floats& heights() const { return d_heights; }

private:
    doubles ring_means(const floats& slots, index_t shift = 0) const;
    //! How much more of the rings' levels it explains than any signal does, as chi-squared.
    double lead_over_signals(const doubles& fitted, const doubles& levels,
                             const doubles& weights, const footprint& transmitters) const;

    index_t d_slots;
    double d_dc; //!< in slots
    span d_zone;
    std::vector<span> d_rings; //!< in order of frequency, and wider away from DC
    index_t d_first_above = 0;
    doubles d_ceiling; //!< for each ring, the most that it can have been all along
    floats d_heights;
    floats d_proven; //!< the heights when they were last beyond doubt
};

} // namespace gr::kernelsense
