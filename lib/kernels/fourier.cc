#include "kernels/fourier.h"

#include <fftw3.h>
#include <gnuradio/fft/fft.h>
#include <volk/volk.h>

namespace gr::kernelsense {
namespace {

void destroy(fftwf_plan plan)
{
    const std::lock_guard lock(gr::fft::planner::mutex());
    fftwf_destroy_plan(plan);
}

} // namespace

fourier::fourier(index_t size, direction kind) : d_plan(nullptr, destroy)
{
    const bool iq = kind == direction::iq_forward || kind == direction::iq_backward;
    d_samples.resize(iq ? 2 * size : size);
    d_bins.resize(iq ? size : size / 2 + 1);
    const int n = static_cast<int>(size);
    auto* iq_samples = reinterpret_cast<fftwf_complex*>(d_samples.data());
    auto* bins = reinterpret_cast<fftwf_complex*>(d_bins.data());

    const std::lock_guard lock(gr::fft::planner::mutex());
    switch (kind) {
    case direction::iq_forward:
        d_plan.reset(fftwf_plan_dft_1d(n, iq_samples, bins, FFTW_FORWARD, FFTW_ESTIMATE));
        break;
    case direction::iq_backward:
        d_plan.reset(fftwf_plan_dft_1d(n, bins, iq_samples, FFTW_BACKWARD, FFTW_ESTIMATE));
        break;
    case direction::real_forward:
        d_plan.reset(fftwf_plan_dft_r2c_1d(n, d_samples.data(), bins, FFTW_ESTIMATE));
        break;
    case direction::real_backward:
        d_plan.reset(fftwf_plan_dft_c2r_1d(n, bins, d_samples.data(), FFTW_ESTIMATE));
        break;
    }
}

void fourier::execute() { fftwf_execute(d_plan.get()); }

index_t fast_size_below(index_t most)
{
    const index_t unit = most >= 4096 ? 64 : (most >= 512 ? 16 : 2);
    for (index_t size = most / unit * unit;; size -= unit) {
        index_t rest = size;
        for (const index_t prime : { 2, 3, 5, 7, 13 }) {
            while (rest % prime == 0) {
                rest /= prime;
            }
        }
        if (rest == 1) {
            return size;
        }
    }
}

floats hann_window(index_t size, bool iq)
{
    const index_t width = iq ? 2 : 1;
    return floats::NullaryExpr(size * width, [&](index_t i) {
        const index_t sample = i / width;
        return static_cast<float>(0.5 - 0.5 * std::cos(2 * pi * sample / size));
    });
}

circular_correlator::circular_correlator(const floats& pattern)
    : d_forward(pattern.size(), fourier::direction::real_forward),
      d_backward(pattern.size(), fourier::direction::real_backward)
{
    d_forward.samples() = pattern / static_cast<float>(pattern.size());
    d_forward.execute();
    d_pattern = d_forward.bins().conjugate();
}

Eigen::Map<floats> circular_correlator::operator()(const floats& in)
{
    d_forward.samples() = in;
    d_forward.execute();
    volk_32fc_x2_multiply_32fc(d_backward.bins().data(), d_forward.bins().data(),
                               d_pattern.data(), d_pattern.size());
    d_backward.execute();
    return d_backward.samples();
}

} // namespace gr::kernelsense
