#include "noise/noise_recording.h"

namespace gr::kernelsense {

noise_windows::noise_windows(const noise_source& noise, observer& through, double sample_rate)
    : d_observer(through)
{
    if (!noise.samples) {
        return;
    }
    const std::size_t window = through.window();
    const std::size_t needed = least_noise_windows * window;
    d_samples = noise.samples->view();
    require(d_samples.size >= needed,
            "the noise is too short to calibrate on: it has {} samples, and {} windows of {} "
            "need {} ({:.3g} s)",
            d_samples.size, least_noise_windows, window, needed, needed / sample_rate);
    d_samples.size = std::min(d_samples.size, std::max(most_noise_samples, needed));
    for (std::size_t start = 0; start + window <= d_samples.size; start += window) {
        if (through.load(d_samples.slice(start, window)) == nullptr) {
            d_starts.push_back(start);
        }
    }
    require(count() >= least_noise_windows,
            "the noise has {} usable windows and needs {}: the rest are silent, or hold NaN or "
            "infinity",
            count(), least_noise_windows);
}

void noise_windows::replay(const std::function<void()>& visit, bool halfway) const
{
    const std::size_t window = d_observer.window();
    const auto play = [&](std::size_t start) {
        if (d_observer.load(d_samples.slice(start, window)) == nullptr) {
            d_observer.measure();
            visit();
        }
    };
    for (std::size_t i = 0; i < count(); ++i) {
        play(d_starts[i]);
        if (halfway && i + 1 < count() && d_starts[i + 1] == d_starts[i] + window) {
            play(d_starts[i] + window / 2);
        }
    }
}

} // namespace gr::kernelsense
