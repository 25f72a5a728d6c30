#include "dsp/spectrogram.h"

#include "base/parallel.h"

#include <volk/volk.h>

namespace gr::kernelsense {
namespace {

periodogram_settings hann_frames(index_t bins, bool iq)
{
    const index_t length = iq ? bins : 2 * bins;
    floats window = hann_window(length, iq);
    window /= std::sqrt(window.square().sum() / (iq ? 2.0F : 1.0F));
    // Turning by half a circle each sample puts DC in the middle, at no cost for each frame.
    for (index_t i = 1; iq && i < length; i += 2) {
        window.segment<2>(2 * i) *= -1;
    }
    return { length, iq, { window }, 0, bins };
}

} // namespace

frame_psd::frame_psd(index_t bins, bool iq) : d_periodogram(hann_frames(bins, iq)) {}

void frame_psd::power(sample_view samples, float* out)
{
    if (const index_t frames = d_periodogram.sum(samples, out); frames > 1) {
        volk_32f_s32f_multiply_32f(out, out, 1.0F / frames, d_periodogram.bins());
    }
}

void require_bins(std::size_t bins)
{
    require(bins >= 2 && bins <= 65536 && bins % 2 == 0,
            "bins must be even, from 2 to 65536, not {}", bins);
}

std::size_t count_spectra(sample_view samples, std::size_t bins, std::size_t average)
{
    require_bins(bins);
    require(average >= 1 && average <= (1U << 30), "average must be from 1 to 2^30, not {}",
            average);
    return samples.floats() / (2 * bins * average);
}

void power_spectra(sample_view samples, std::size_t bins, std::size_t average, float* out)
{
    const std::size_t count = count_spectra(samples, bins, average);
    const std::size_t parts = std::min(count, threads());
    in_parallel(parts, [&](std::size_t part, std::size_t) {
        frame_psd spectrum(bins, samples.iq);
        const std::size_t span = spectrum.frame() * average;
        for (std::size_t i = part * count / parts; i < (part + 1) * count / parts; ++i) {
            spectrum.power(samples.slice(i * span, span), out + i * bins);
        }
    });
}

} // namespace gr::kernelsense
