#include "noise/front_end.h"

#include "dsp/sample_sums.h"
#include "noise/impulse_blanker.h"

namespace gr::kernelsense {
namespace {

// A pilot gains from one long transform, until its phase wanders.
constexpr index_t longest_coherent_transform = index_t{ 1 } << 18;
constexpr index_t coarse_transform = 512;
constexpr int least_bins = 64; // of part of a band: fewer cannot show an outline

// Under this power, the squares of single-precision samples underflow.
constexpr double silent_power = 1e-35;
// A constant leaves the rounding error of its mean behind, which is under this share of it.
constexpr double rounding_of_dc = 1e-6;

spectrum_layout lay_out(const sensing_settings& settings, index_t samples, bool coherent,
                        bool iq)
{
    const index_t longest = coherent ? longest_coherent_transform : coarse_transform;
    if (!coherent && samples >= longest) {
        samples -= samples % longest;
    }
    spectrum_layout l;
    l.iq = iq;
    l.length = fast_size_below(samples / ((samples + longest - 1) / longest));
    l.segments = samples / l.length;
    l.first_bin = iq ? -l.length / 2 : 0;
    l.bins = iq ? l.length : l.length / 2;
    l.bin_width = settings.sample_rate / l.length;
    if (settings.band) {
        const double low = std::max<double>(l.first_bin, settings.band->first / l.bin_width);
        const double high =
            std::min<double>(l.first_bin + l.bins, settings.band->second / l.bin_width);
        require(high - low >= least_bins,
                "under {} bins of the band are in view: widen it, or use a longer window",
                least_bins);
        l.bins = fast_size_below(static_cast<index_t>(high - low));
        l.first_bin = std::lround(low + (high - low - l.bins) / 2);
    }
    return l;
}

} // namespace

front_end::front_end(const sensing_settings& settings, const front_end_needs& needs, bool iq)
    : d_coherent(needs.coherent), d_window(settings.window_size()),
      d_frame(needs.hop > needs.frame ? needs.frame : d_window),
      d_hop(needs.hop > needs.frame ? needs.hop : d_window),
      d_kept(((d_window - d_frame) / d_hop + 1) * d_frame),
      d_layout(lay_out(settings, d_kept, d_coherent, iq))
{
}

periodogram_settings front_end::periodogram_plan() const
{
    // Tapering the ends stops a strong neighbour leaking across the band. The taper is so short
    // that the bins stay independent and a pilot keeps its height.
    constexpr index_t length_over_ramp = 256;
    const spectrum_layout& l = d_layout;
    const index_t ramp = l.length / length_over_ramp;
    const index_t width = l.iq ? 2 : 1;
    const window_function tukey{ hann_window(2 * ramp + 2, l.iq).segment(width, ramp * width),
                                 static_cast<float>(1 / std::sqrt(l.length * l.segments)) };
    periodogram_settings plan{ l.length, l.iq, tukey, l.first_bin, l.bins };
    plan.kept_segments = d_coherent ? l.segments : 1;
    return plan;
}

front_end::scratch::scratch(const front_end& owner)
    : d_samples(owner.d_kept * (owner.d_layout.iq ? 2 : 1)),
      d_periodogram(owner.periodogram_plan()), d_psd(owner.d_layout.bins)
{
}

conditioned_window front_end::condition(sample_view window, scratch& space) const
{
    volk::vector<float>& kept = space.d_samples;
    conditioned_window result;
    result.samples = { kept.data(), d_kept, d_layout.iq };
    if (d_kept < d_window) {
        for (std::size_t i = 0; i * d_frame < d_kept; ++i) {
            const sample_view frame = window.slice(i * d_hop, d_frame);
            std::copy_n(frame.data, frame.floats(), kept.data() + i * frame.floats());
        }
        window = result.samples;
    }
    const Eigen::Array2f dc = sample_mean(window);
    result.power = subtract(window, dc, kept.data());
    result.dc_power = dc.cast<double>().square().sum();

    const auto is_constant = [&] {
        return result.power < rounding_of_dc * result.dc_power &&
               std::equal(kept.begin() + window.width(), kept.end(), kept.begin());
    };
    if (!std::isfinite(result.power + result.dc_power)) {
        result.fault = cause::not_finite;
    } else if (result.power < silent_power || is_constant()) {
        result.fault = cause::silence;
    }
    return result;
}

measurement front_end::measure(sample_view window, bool blank_impulses, scratch& space) const
{
    conditioned_window conditioned = condition(window, space);
    if (conditioned.fault != cause::none) {
        return { conditioned, { nullptr, 0 }, {} };
    }
    const spectrum_layout& l = d_layout;
    const index_t segment_floats = l.length * window.width();
    for (index_t segment = 0; blank_impulses && segment < l.segments; ++segment) {
        blank({ space.d_samples.data() + segment * segment_floats, segment_floats });
    }
    floats& psd = space.d_psd;
    space.d_periodogram.sum(conditioned.samples.slice(0, l.segments * l.length), psd.data());
    // Removing the mean emptied the bin at DC.
    const index_t dc = -l.first_bin;
    if (dc >= 0 && dc + 2 < l.bins) {
        psd[dc] = (psd[dc + 1] + psd[dc > 0 ? dc - 1 : 2]) / 2;
    }
    if (!l.is_whole_band()) {
        conditioned.power = psd.mean();
    }
    return { conditioned, { psd.data(), psd.size() }, space.d_periodogram.spectra() };
}

} // namespace gr::kernelsense
