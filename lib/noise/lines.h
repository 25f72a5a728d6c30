#pragma once

#include "noise/footprint.h"

namespace gr::kernelsense {

enum class line_role {
    stranger,   //!< it is no evidence for a template, but the band is not empty
    background, //!< the receiver's or the site's own
    signal,     //!< it may be part of a template's transmitter, so it is left alone
};

//! A spur or a carrier. Its span is the slots that it raises.
struct spectral_line : span {
    index_t peak = 0;
    double power = 0; //!< over the noise in one slot
    line_role role = line_role::stranger;
};

/*!
 * \brief The lines in a PSD whose floor is about one, in order of frequency.
 *
 * A line stands `limit` times above the slots around it, and is far narrower than they reach.
 */
std::vector<spectral_line> find_lines(const floats& slots, double limit);

//! The `limit` that noise passes with this chance, if each slot is a mean of `count` bins.
double line_limit(index_t slots, double count, double chance);

//! Marks as `signal` the lines that are symmetric within a narrow signal's width, and of
//! like power. A tone makes such sidebands of an FM carrier. A receiver's combs are far wider.
void mark_sidebands(std::vector<spectral_line>& lines, const footprint& transmitters);

} // namespace gr::kernelsense
