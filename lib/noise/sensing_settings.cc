#include "dsp/fourier.h"

#include <gnuradio/kernelsense/sensing_settings.h>

namespace gr::kernelsense {

void require_pfa(double pfa)
{
    constexpr double least = 1e-12; // the simulated null laws reach 1e-13
    require(pfa >= least && pfa < 1, "pfa must be at least {} and under 1, not {}", least, pfa);
}

noise_source noise_source::recording(sample_view samples, std::optional<double> sample_rate)
{
    auto copy = std::make_shared<sample_buffer>();
    copy->append(samples);
    return { origin::recording, std::move(copy), sample_rate };
}

std::size_t sensing_settings::window_size() const
{
    constexpr double usual_seconds = 4e-3; // enough to find ATSC at IEEE 802.22's level
    constexpr double most_samples = 1e6;   // bounds the noise that a fast one needs
    return window > 0 ? window
                      : fast_size_below(std::lround(std::clamp<double>(
                            usual_seconds * sample_rate, least_default_window, most_samples)));
}

void sensing_settings::validate() const
{
    constexpr std::size_t shortest_window = 64;
    require_sample_rate(sample_rate);
    require(window_size() >= shortest_window && window_size() <= longest_window,
            "window must be from {} to {} samples, not {}", shortest_window, longest_window,
            window_size());
    require_pfa(pfa);
    require(max_offset.value_or(0) >= 0 && max_offset.value_or(0) <= sample_rate / 2,
            "max_offset must be from 0 to half the sample rate ({:.10g} Hz), not {}",
            sample_rate / 2, max_offset.value_or(0));
    require(std::isfinite(center_frequency.value_or(0) + channel_offset +
                          (band ? band->first + band->second : 0)),
            "frequencies must be finite");
    require_settle(settle);
}

} // namespace gr::kernelsense
