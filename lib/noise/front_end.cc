#include "noise/front_end.h"

#include "dsp/sample_sums.h"

namespace gr::kernelsense {
namespace {

// A pilot gains from one long transform, until its phase wanders. The other methods need a
// spectrum only to tell `other` from `absent`.
constexpr index_t longest_coherent = index_t{ 1 } << 18;
constexpr index_t coarse_transform = 512;

} // namespace

observer::observer(const sensing_settings& settings, const signal_template& t, bool iq)
    : d_iq(iq), d_window(settings.window_size()), d_frame(t.hop > t.frame ? t.frame : d_window),
      d_hop(t.hop > t.frame ? t.hop : d_window),
      d_size(((d_window - d_frame) / d_hop + 1) * d_frame), d_samples(d_size * (iq ? 2 : 1)),
      d_spectrum(
          spectrum_layout(settings,
                          t.how == method::spectral || d_size < coarse_transform
                              ? d_size
                              : d_size / coarse_transform * coarse_transform,
                          t.how == method::spectral ? longest_coherent : coarse_transform, iq))
{
}

const char* observer::load(sample_view window)
{
    if (d_size < d_window) {
        for (std::size_t i = 0; i * d_frame < d_size; ++i) {
            const sample_view frame = window.slice(i * d_hop, d_frame);
            std::copy_n(frame.data, frame.floats(), d_samples.data() + i * frame.floats());
        }
        window = samples();
    }
    const Eigen::Array2f mean = sample_mean(window);
    d_power = subtract(window, mean, d_samples.data());
    d_dc_power = mean.cast<double>().square().sum();
    if (!std::isfinite(d_power + d_dc_power)) {
        return "not finite";
    }
    // A constant leaves the rounding error of its mean behind, and nothing else.
    const auto repeats = [&] {
        return std::equal(d_samples.begin() + window.width(), d_samples.end(),
                          d_samples.begin());
    };
    return d_power < 1e-35 || (d_power < 1e-6 * d_dc_power && repeats()) ? "silence" : nullptr;
}

double observer::power() const
{
    return d_spectrum.layout().is_whole_band() ? d_power : d_spectrum.power().mean();
}

} // namespace gr::kernelsense
