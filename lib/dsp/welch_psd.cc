#include "dsp/welch_psd.h"

#include "dsp/fourier.h"
#include "dsp/sample_sums.h"

#include <volk/volk.h>

namespace gr::kernelsense {

average_spectrum::average_spectrum(sample_view samples, double sample_rate, index_t size)
    : power(doubles::Zero(samples.iq ? size : size / 2)),
      first_center(samples.iq ? -sample_rate / 2 : 0), bin_width(sample_rate / size)
{
    fourier transform(size, samples.iq);
    const floats window = hann_window(size, samples.iq);
    floats frame_power(power.size());
    for (std::size_t start = 0; start + size <= samples.size; start += size / 2) {
        const sample_view frame = samples.slice(start, size);
        subtract(frame, sample_mean(frame), transform.samples().data());
        transform.samples() *= window;
        transform.execute();
        volk_32fc_magnitude_squared_32f(frame_power.data(), transform.bins().data(),
                                        power.size());
        const float total = frame_power.sum();
        if (std::isfinite(total) && total > 0) {
            power += frame_power.cast<double>();
            averages += 0.95; // what the overlap leaves of each frame's worth
        }
    }
    if (samples.iq) {
        std::rotate(power.begin(), power.begin() + size / 2, power.end());
    }
    // The bins at DC hold the receiver's offset, or the hole that removing it leaves.
    const index_t dc = samples.iq ? size / 2 : 0;
    const double beside = samples.iq ? std::min(power[dc - 2], power[dc + 2]) : power[2];
    power.segment(samples.iq ? dc - 1 : 0, samples.iq ? 3 : 2) = beside;
    power /= std::max(power.sum(), 1e-300);
}

index_t resolution_for(std::size_t samples, index_t most)
{
    index_t size = 64;
    while (2 * size <= most && 2 * size * 24 <= static_cast<index_t>(samples)) {
        size *= 2;
    }
    return size;
}

} // namespace gr::kernelsense
