#include "dsp/welch_psd.h"

#include "dsp/periodogram.h"

namespace gr::kernelsense {

welch_psd::welch_psd(sample_view samples, double sample_rate, index_t size)
    : power(samples.iq ? size : size / 2), first_center(samples.iq ? -sample_rate / 2 : 0),
      bin_width(sample_rate / size)
{
    // Hann segments that overlap by half are slightly correlated.
    constexpr double worth_of_segment = 0.95;
    const index_t dc = samples.iq ? size / 2 : 0;
    periodogram_settings settings{
        size, samples.iq, { hann_window(size, samples.iq) }, -dc, power.size()
    };
    settings.hop = size / 2;
    settings.detrend = true;
    averages = worth_of_segment * periodogram(settings).sum(samples, power.data());

    // The bins at DC hold the receiver's offset, or the hole that removing it leaves.
    const double beside = samples.iq ? std::min(power[dc - 2], power[dc + 2]) : power[2];
    power.segment(samples.iq ? dc - 1 : 0, samples.iq ? 3 : 2) = beside;
    power /= std::max(power.sum(), least_double);
}

index_t resolution_for(std::size_t samples, index_t most)
{
    constexpr index_t coarsest = 64;
    constexpr index_t least_segments = 24; // with the overlap, each bin is then good to 15%
    index_t size = coarsest;
    while (2 * size <= most && 2 * size * least_segments <= static_cast<index_t>(samples)) {
        size *= 2;
    }
    return size;
}

} // namespace gr::kernelsense
