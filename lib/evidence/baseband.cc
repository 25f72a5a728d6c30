#include "evidence/baseband.h"

#include "dsp/interpolation.h"
#include "dsp/smoothing.h"
#include "evidence/feature.h"

namespace gr::kernelsense {
namespace {

//! One that gives the channel's rate at once if that is quick, or else one to interpolate from.
index_t transform_size(const spectrum_layout& layout, const waveform_band& band)
{
    constexpr double rounding_down = 1.15; // the widest gap between quick sizes
    constexpr index_t least = 16;
    const double ideal = band.rate / layout.bin_width;
    const index_t nearest = std::max(least, std::lround(ideal));
    if (std::abs(nearest / ideal - 1) < exact_rate && fast_size_below(nearest) == nearest) {
        return nearest;
    }
    const double reach =
        std::min(band.width / 2, std::abs(band.center) + layout.length * layout.bin_width / 2);
    return fast_size_below(
        least + std::lround(2 * reach / layout.bin_width * least_oversampling * rounding_down));
}

} // namespace

double waveform_band::width_in(const spectrum_layout& layout) const
{
    return std::max(0.0, std::min(center + width / 2, layout.low_edge() + layout.width()) -
                             std::max(center - width / 2, layout.low_edge()));
}

void waveform_band::validate() const
{
    constexpr double most_oversampling = 64;
    require(is_plausible(center) && is_plausible(rate) && width > 0 && rate >= width &&
                rate <= most_oversampling * width,
            "the band of the template's waveform is out of range");
}

baseband::baseband(const spectrum_layout& layout, const waveform_band& band, bool flat)
    : d_layout(layout), d_band(band), d_flat(flat), d_each(band.rate / layout.bin_width),
      d_backward(transform_size(layout, band), fourier::direction::iq_backward),
      d_joined(complexes::Zero(
          std::lround(d_backward.bins().size() * layout.segments * (1 + 2 * exact_rate)) +
          2 * interpolation_reach + 1))
{
}

index_t baseband::size_of(const spectrum_layout& layout, const waveform_band& band)
{
    return static_cast<index_t>(band.rate / layout.bin_width * layout.segments *
                                (1 + exact_rate / 4));
}

void baseband::weigh(const Eigen::Ref<const floats>& psd)
{
    constexpr index_t group_count = 64; // bins and segments, for a level good to 12%
    constexpr index_t narrow = 16;      // a signal under one such part of the band is dropped
    constexpr float high_group = 1.6F;  // times the level, which noise seldom passes
    constexpr float high_bin = 8;
    const index_t bins = psd.size();
    const index_t each = std::max<index_t>(1, group_count / d_layout.segments);
    const index_t groups = bins / each;
    const auto usual = std::max(psd.mean(), least_float);
    d_gains.setConstant(bins, 1 / std::sqrt(usual * bins));
    if (!d_flat || groups < 1) {
        return;
    }
    const floats means = group_means(psd.head(groups * each), groups) / usual;
    constexpr index_t ample = 512; // groups, for the medians: more cost time and add nothing
    const index_t stride = 1 + groups / ample;
    const doubles some = means(Eigen::seq(0, groups - 1, stride)).cast<double>();
    const doubles levels = running_median(some, some.size() / narrow + 1);
    for (index_t g = 0; g < groups; ++g) {
        constexpr double deepest = 1e-8; // of the mean: rounding error lies below
        const auto level = static_cast<float>(std::max(levels[g / stride], deepest));
        const index_t count = g + 1 < groups ? each : bins - g * each;
        // Dividing by the power, not by its root, is the best weight against interference.
        d_gains.segment(g * each, count) *=
            std::sqrt(level) / (psd.segment(g * each, count) * (1 / (high_bin * usual)))
                                   .max(std::max(level, means[g] / high_group));
    }
}

Eigen::Map<const complexes> baseband::operator()(const measurement& window, double offset,
                                                 index_t wanted)
{
    const spectrum_layout& l = d_layout;
    const index_t size = d_backward.bins().size();
    const double middle = (d_band.center + offset) / l.bin_width;
    const index_t zero = std::lround(middle);
    const index_t reach = std::min(size / 2 - 1, std::lround(d_band.width / 2 / l.bin_width));
    const index_t low = std::clamp(zero - reach, l.first_bin, l.first_bin + l.bins);
    const index_t end = std::clamp(zero + reach + 1, low, l.first_bin + l.bins);
    d_residual = (middle - zero) * l.bin_width;
    if (end > low) {
        weigh(window.psd.segment(low - l.first_bin, end - low));
        d_gains *= static_cast<float>(std::sqrt(l.segments));
    }

    const auto segments =
        static_cast<index_t>(std::min<double>(l.segments, std::ceil((wanted + 2.0) / d_each)));
    std::complex<float>* joined = d_joined.data() + interpolation_reach;
    d_backward.bins().setZero();
    for (index_t segment = 0; segment < segments; ++segment) {
        for (index_t bin = low; bin < end;) { // in runs, between the ends of the two circles
            const index_t from = wrap(bin, l.length);
            const index_t to = wrap(bin - zero, size);
            const index_t count = std::min({ end - bin, l.length - from, size - to });
            // VOLK's kernel for this would leave the thread flushing subnormals to zero.
            d_backward.bins().segment(to, count) =
                complexes::Map(window.spectra.row(segment) + from, count) *
                d_gains.segment(bin - low, count);
            bin += count;
        }
        d_backward.execute();
        std::copy_n(d_backward.samples().data(), 2 * size,
                    reinterpret_cast<float*>(joined + segment * size));
    }
    if (std::abs(size / d_each - 1) < exact_rate) {
        return { joined, segments < l.segments ? segments * size : size_of(l, d_band) };
    }
    std::fill_n(joined + segments * size, interpolation_reach, 0);
    d_resampled.resize(size_of(l, d_band) * segments / l.segments);
    interpolate_evenly(joined, size / d_each, d_resampled);
    return { d_resampled.data(), d_resampled.size() };
}

} // namespace gr::kernelsense
