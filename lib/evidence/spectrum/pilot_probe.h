#pragma once

#include "evidence/spectrum/spectral_plan.h"

#include <complex>

namespace gr::kernelsense {

/*!
 * \brief The power at each half-bin step of a run of frequencies.
 *
 * Values between bins are interpolated from their neighbours. That gives what a transform
 * padded to twice its length would, to 0.1 dB, and only where it is needed. It holds
 * buffers, so each thread needs its own.
 */
class pilot_probe
{
public:
    static constexpr index_t taps = 16;

    pilot_probe(index_t first_half_bin, index_t count);

    index_t first_bin() const { return d_first_bin; }
    index_t bins() const { return d_between.size() + taps - 1; }

    //! Adds the powers of one segment's bins(), from first_bin() up, to `out`.
    void add_powers(const std::complex<float>* bins, float* out);
    //! The same for every segment of a measurement, with first_bin() counted in its layout.
    void add_powers(rows_view<std::complex<float>> spectra, const spectrum_layout& layout,
                    float* out);
    //! Adds to the bins the tone that step `step` responds to best.
    void add_tone(std::complex<float>* bins, index_t step, std::complex<float> amplitude) const;

private:
    index_t d_first_bin;
    index_t d_parity;
    index_t d_count;
    Eigen::Array<float, taps, 1> d_taps;
    Eigen::ArrayXcf d_between;
    Eigen::ArrayXcf d_wrapped;
};

//! For each pilot in turn, a probe for each range of offsets.
std::vector<pilot_probe> probes_for(const spectral_plan& plan);

} // namespace gr::kernelsense
