#pragma once

#include "evidence/known/known_waveform.h"

// The waveforms that standards fix.
namespace gr::kernelsense {

constexpr double atsc_rate = 4.5e6 / 286 * 684;
constexpr double atsc_symbol_power = 21 + 1.25 * 1.25; //!< eight levels, and the pilot
constexpr double atsc_pilot_share = 1 - 21 / atsc_symbol_power;
constexpr double cellular_subcarrier = 15e3;

//! "atsc", "dvbt-6", "dvbt-7", "dvbt-8", "lte" or "nr". Throws std::invalid_argument otherwise.
known_waveforms sync_signals_of(const std::string& standard);

//! 1 - 2 x(i), where x(i + n) is the sum of x(i + tap), and `start` gives the first n bits.
floats shift_register(std::vector<int> start, const std::vector<int>& taps, index_t count);

//! One OFDM symbol of `size` samples, whose subcarriers are these from the `first` up.
complexes ofdm_symbol(const complexes& subcarriers, index_t first, index_t size);

//! LTE's primary synchronisation signals, and the secondary ones that give the cell's identity.
known_waveforms lte_sync_signals();

} // namespace gr::kernelsense
