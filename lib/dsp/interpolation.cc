#include "dsp/interpolation.h"

#include <gnuradio/fft/window.h>

namespace gr::kernelsense {
namespace {

constexpr index_t phases = 128; // a place is then off by under 0.4% of a sample
constexpr index_t taps = 2 * interpolation_reach;
using filter_bank = Eigen::Array<float, 2 * taps, phases>; // each tap twice, for I and Q

filter_bank windowed_sincs()
{
    constexpr double kaiser_beta = 2.5;
    const std::vector<float> window = fft::window::kaiser(2 * taps * phases + 1, kaiser_beta);
    return filter_bank::NullaryExpr([&](index_t row, index_t phase) {
        const index_t half_steps = 2 * ((row / 2 + 1) * phases - phase) - 1;
        const double angle = pi * (half_steps / (2.0 * phases) - interpolation_reach);
        return static_cast<float>(window[half_steps] * std::sin(angle) / angle);
    });
}

} // namespace

void interpolate_evenly(const std::complex<float>* in, double step, Eigen::Ref<complexes> out)
{
    static const filter_bank bank = windowed_sincs();
    for (index_t i = 0; i < out.size(); ++i) {
        const auto place = static_cast<index_t>(static_cast<double>(i) * (step * phases));
        const auto* near = reinterpret_cast<const float*>(in + place / phases + 1 - taps / 2);
        const float* weights = &bank(0, place % phases);
        Eigen::Array4f sums = Eigen::Array4f::Zero();
        for (index_t k = 0; k < 2 * taps; k += 4) {
            sums += Eigen::Array4f::Map(near + k) * Eigen::Array4f::Map(weights + k);
        }
        out[i] = { sums[0] + sums[2], sums[1] + sums[3] };
    }
}

} // namespace gr::kernelsense
