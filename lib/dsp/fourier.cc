#include "dsp/fourier.h"

#include <fftw3.h>
#include <gnuradio/fft/fft.h>
#include <volk/volk.h>

#include <utility>

namespace gr::kernelsense {
namespace {

/*!
 * FFTW's rules pick strides that collide in the cache when a large power of two divides the
 * size. Rows that fit the cache, followed by short columns, are up to twice as fast.
 */
int rows_for(index_t size)
{
    for (const index_t length : { 2048, 4096, 6144 }) {
        if (size >= 8192 && size % length == 0 && size / length <= 16) {
            return static_cast<int>(size / length);
        }
    }
    for (const int rows : { 13, 14 }) { // measured to gain 8% to 90% on long transforms
        if (size >= 1 << 16 && size % (index_t{ 512 } * rows) == 0) {
            return rows;
        }
    }
    return size == 1 << 18 ? 8 : 1;
}

// A plan may run on another output only if that is aligned as the first is: to 64 bytes.
constexpr index_t aligned_bins = 8;

bool is_iq(fourier::direction kind)
{
    return kind == fourier::direction::iq_forward || kind == fourier::direction::iq_backward;
}

fftwf_complex* for_fftw(void* values) { return static_cast<fftwf_complex*>(values); }

} // namespace

void fourier::destroy_plan::operator()(fftwf_plan_s* old) const
{
    const std::lock_guard lock(gr::fft::planner::mutex());
    fftwf_destroy_plan(old);
}

fourier::fourier(index_t size, direction kind, index_t outputs)
    : d_kind(kind), d_bin_count(is_iq(kind) ? size : size / 2 + 1),
      d_stride((d_bin_count + aligned_bins - 1) / aligned_bins * aligned_bins),
      d_samples(is_iq(kind) ? 2 * size : size), d_bins(d_stride * outputs)
{
    const int n = static_cast<int>(size);
    auto* bins = for_fftw(d_bins.data());

    const std::lock_guard lock(gr::fft::planner::mutex());
    switch (kind) {
    case direction::iq_forward:
        plan_iq(d_samples.data(), bins, FFTW_FORWARD);
        break;
    case direction::iq_backward:
        plan_iq(bins, d_samples.data(), FFTW_BACKWARD);
        break;
    case direction::real_forward:
        d_plan.reset(fftwf_plan_dft_r2c_1d(n, d_samples.data(), bins, FFTW_ESTIMATE));
        break;
    case direction::real_backward:
        d_plan.reset(fftwf_plan_dft_c2r_1d(n, bins, d_samples.data(), FFTW_ESTIMATE));
        break;
    }
}

void fourier::plan_iq(void* from, void* to, int sign)
{
    const int rows = rows_for(d_bin_count);
    const int length = static_cast<int>(d_bin_count) / rows;
    fftwf_complex* out = for_fftw(to);
    d_plan.reset(fftwf_plan_many_dft(1, &length, rows, for_fftw(from), nullptr, rows, 1, out,
                                     nullptr, 1, length, sign, FFTW_ESTIMATE));
    if (rows > 1) {
        d_second_plan.reset(fftwf_plan_many_dft(1, &rows, length, out, nullptr, length, 1, out,
                                                nullptr, length, 1, sign, FFTW_ESTIMATE));
    }
    for (int row = 1; row < rows; ++row) { // the first row's would all be one
        for (int k = 0; k < length; ++k) {
            d_twiddles.emplace_back(std::polar(1.0, sign * 2 * pi * row * k / d_bin_count));
        }
    }
}

const std::complex<float>* fourier::execute(index_t output)
{
    std::complex<float>* bins = d_bins.data() + output * d_stride;
    if (d_kind == direction::iq_forward) {
        fftwf_execute_dft(d_plan.get(), for_fftw(d_samples.data()), for_fftw(bins));
    } else if (d_kind == direction::real_forward) {
        fftwf_execute_dft_r2c(d_plan.get(), d_samples.data(), for_fftw(bins));
    } else {
        fftwf_execute(d_plan.get());
    }
    if (d_second_plan) {
        std::complex<float>* out = d_kind == direction::iq_forward ? bins : iq_samples().data();
        std::complex<float>* turned = out + (d_bin_count - d_twiddles.size());
        volk_32fc_x2_multiply_32fc(turned, turned, d_twiddles.data(), d_twiddles.size());
        fftwf_execute_dft(d_second_plan.get(), for_fftw(out), for_fftw(out));
    }
    return bins;
}

index_t fast_size_below(index_t most)
{
    // FFTW's vector code needs a few factors of two. These waste at most 3% of a large size.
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

void turn(Eigen::Ref<complexes> samples, double frequency, double phase)
{
    // VOLK's rotator steps in single precision, which drifts over a long window.
    constexpr index_t block = 256;
    const auto phasor = [](double cycles) { return std::polar(1.0, 2 * pi * cycles); };
    complexes ramp(std::min(block, samples.size()));
    std::complex<double> next = 1;
    const std::complex<double> step = phasor(frequency);
    for (std::complex<float>& value : ramp) {
        value = std::exchange(next, next * step);
    }
    for (index_t first = 0; first < samples.size(); first += block) {
        const index_t count = std::min(block, samples.size() - first);
        samples.segment(first, count) *=
            ramp.head(count) * std::complex<float>(phasor(phase + frequency * first));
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
