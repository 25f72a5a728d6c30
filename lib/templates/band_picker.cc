#include "templates/band_picker.h"

#include "base/random.h"
#include "dsp/fourier.h"
#include "dsp/smoothing.h"

namespace gr::kernelsense {

void pick_band(sample_buffer& samples, double low, double high)
{
    using direction = fourier::direction;
    constexpr index_t parts = 64;
    constexpr double quiet_share = 0.2; // of the parts, since others may hold signals
    constexpr double rounding = 1e-13;  // of the highest bin's power
    const auto size = static_cast<index_t>(samples.size());
    if (size < 2 * parts) {
        return;
    }
    fourier forward(size, samples.iq);
    fourier backward(size, samples.iq ? direction::iq_backward : direction::real_backward);
    const auto given = array_of(samples.data);
    forward.samples() = given.isFinite().select(given / static_cast<float>(size), 0);
    forward.execute();
    const floats powers = forward.bins().abs2();
    const double floor =
        std::max(quantile(regrouped(powers, parts), quiet_share), rounding * powers.maxCoeff());
    const auto deviation = static_cast<float>(std::sqrt(floor / 2));
    random_source random(0);
    for (index_t bin = 0; bin < forward.bins().size(); ++bin) {
        const double frequency =
            (samples.iq && 2 * bin >= size ? bin - size : bin) / static_cast<double>(size);
        const auto real = static_cast<float>(random.normal());
        backward.bins()[bin] =
            frequency >= low && frequency <= high
                ? forward.bins()[bin]
                : deviation * std::complex(real, static_cast<float>(random.normal()));
    }
    backward.execute();
    samples.data = vector_of(backward.samples());
}

} // namespace gr::kernelsense
