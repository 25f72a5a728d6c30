#include "noise/noise_recording.h"

namespace gr::kernelsense {

noise_recording::noise_recording(const noise_source& noise, const front_end& through,
                                 double sample_rate)
    : d_front_end(through), d_is_ideal(noise.from == noise_source::origin::white)
{
    if (!noise.samples) {
        return;
    }
    const std::size_t window = through.window();
    const std::size_t needed = least_noise_windows * window;
    d_samples = noise.samples->view();
    require<unusable_noise>(
        d_samples.size >= needed,
        "the noise is too short to calibrate on: it has {} samples, and {} windows of {} "
        "need {} ({:.3g} s)",
        d_samples.size, least_noise_windows, window, needed, needed / sample_rate);
    d_samples.size = std::min(d_samples.size, std::max(most_noise_samples, needed));
    d_scratch.emplace(through);
    for (std::size_t start = 0; start + window <= d_samples.size; start += window) {
        if (through.condition(d_samples.slice(start, window), *d_scratch).fault ==
            cause::none) {
            d_starts.push_back(start);
        }
    }
    require<unusable_noise>(
        count() >= least_noise_windows,
        "the noise has {} usable windows and needs {}: the rest are silent, or hold NaN or "
        "infinity",
        count(), least_noise_windows);
}

void noise_recording::replay(const std::function<void(const measurement&)>& visit,
                             bool overlapping)
{
    const std::size_t window = d_front_end.window();
    const auto play = [&](std::size_t start) {
        const measurement m = d_front_end.measure(d_samples.slice(start, window), *d_scratch);
        if (m.fault == cause::none) {
            visit(m);
        }
    };
    for (std::size_t i = 0; i < count(); ++i) {
        play(d_starts[i]);
        if (overlapping && i + 1 < count() && d_starts[i + 1] == d_starts[i] + window) {
            play(d_starts[i] + window / 2);
        }
    }
}

} // namespace gr::kernelsense
