#pragma once

#include "base/dense.h"

// The law of a matched filter's power, in units of what noise alone gives on average. A signal
// adds its `deflection` to that. Waveform evidence of every kind has this law.
namespace gr::kernelsense {

//! How much more SNR Rayleigh fading asks for, so that nine windows in ten still pass.
constexpr double rayleigh_margin = 8;

//! -log p for the best of so many independent tries, from that of one.
double best_of_many(double neg_log_p, double tries);

//! The deflection at which a sum of so many `looks` passes `power` nine times in ten.
double deflection_to_pass(double power, double looks = 1);

//! Whether such a sum is too low for a signal of this deflection, even with an echo.
bool falls_short(double power, double deflection, double looks = 1);

//! The variance of all places, unless one's `own` is higher beyond chance, as a burst makes it.
inline double variance_at(double own, double freedom, double pooled)
{
    constexpr double deviations = 1.5;
    return std::max({ pooled, own / (1 + deviations / std::sqrt(freedom)), least_double });
}

//! The share of a channel's power that is signal, from its SNR in the whole `view`, and back.
inline double signal_share(double snr, double view, double channel_width)
{
    return 1 / (1 + channel_width / (snr * view));
}
inline double snr_of_share(double share, double view, double channel_width)
{
    return share < 1 ? share / (1 - share) * channel_width / view : NAN;
}

} // namespace gr::kernelsense
