#include "dsp/spectrogram.h"

#include "base/parallel.h"
#include <volk/volk.h>

namespace gr::kernelsense {

frame_spectrum::frame_spectrum(index_t bins, bool iq)
    : d_bins(bins), d_frame(iq ? bins : 2 * bins), d_transform(d_frame, iq),
      d_window(hann_window(d_frame, iq)), d_power(bins)
{
    d_window /= std::sqrt(d_window.square().sum() / (iq ? 2.0F : 1.0F));
    if (iq) { // turning by half a circle each sample puts DC in the middle
        for (index_t i = 1; i < d_frame; i += 2) {
            d_window.segment<2>(2 * i) *= -1;
        }
    }
}

void frame_spectrum::power(sample_view samples, float* out)
{
    const auto frames = static_cast<index_t>(samples.size) / d_frame;
    for (index_t i = 0; i < frames; ++i) {
        volk_32f_x2_multiply_32f(d_transform.samples().data(),
                                 samples.slice(i * d_frame, d_frame).data, d_window.data(),
                                 d_window.size());
        d_transform.execute();
        volk_32fc_magnitude_squared_32f(i == 0 ? out : d_power.data(),
                                        d_transform.bins().data(), d_bins);
        if (i > 0) {
            volk_32f_x2_add_32f(out, out, d_power.data(), d_bins);
        }
    }
    if (frames > 1) {
        volk_32f_s32f_multiply_32f(out, out, 1.0F / frames, d_bins);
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
        frame_spectrum spectrum(bins, samples.iq);
        const std::size_t span = spectrum.frame() * average;
        for (std::size_t i = part * count / parts; i < (part + 1) * count / parts; ++i) {
            spectrum.power(samples.slice(i * span, span), out + i * bins);
        }
    });
}

} // namespace gr::kernelsense
