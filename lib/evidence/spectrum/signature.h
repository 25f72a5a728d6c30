#pragma once

#include "dsp/welch_psd.h"

#include <gnuradio/kernelsense/features.h>

namespace gr::kernelsense {

constexpr std::size_t most_lines = 1024;

//! Takes the narrow lines out of a PSD, and returns them, strongest first.
std::vector<signature::line> extract_lines(welch_psd& spectrum);

//! The transmitter in a recording's PSD, if there is one.
std::optional<signature> find_signature(welch_psd spectrum);

//! The same for a transmitter that was off at times, when the PSD was `floor`, on the same
//! scale. That shows a signal that is too broad to have edges.
std::optional<signature> find_signature(const welch_psd& spectrum, const doubles& floor);

/*!
 * \brief A signature's power in `count` equal cells from `first` Hz up, lines left out.
 *
 * For a signal that fills the band it is the ripple alone, which averages to zero.
 */
doubles signature_cells(const signature& s, double first, double width, index_t count);

//! Adds lines to such cells.
void add_lines(doubles& cells, const std::vector<signature::line>& lines, double first,
               double width);

} // namespace gr::kernelsense
