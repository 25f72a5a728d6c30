#include "dsp/periodogram.h"

#include <volk/volk.h>

namespace gr::kernelsense {
namespace {

//! Weights each loud block by the inverse of its power, which is best for noise that varies.
void blank(Eigen::Map<floats> samples)
{
    constexpr index_t block = 32;         // floats
    constexpr index_t neighbourhood = 15; // blocks; a longer burst is a signal, and is kept
    Eigen::Map<matrix<float>> blocks(samples.data(), samples.size() / block, block);
    const floats powers = blocks.rowwise().squaredNorm();
    for (index_t first = 0; first < powers.size() && powers.size() >= neighbourhood;
         first += neighbourhood) {
        const Eigen::Array<float, neighbourhood, 1> around =
            powers.segment<neighbourhood>(std::min(first, powers.size() - neighbourhood));
        const auto usual = static_cast<float>(quantile(around, 0.5));
        for (index_t i = first; i < std::min(first + neighbourhood, powers.size()); ++i) {
            if (powers[i] > 2 * usual && usual > 0) {
                blocks.row(i) *= usual / powers[i];
            }
        }
    }
}

} // namespace

spectrum_layout::spectrum_layout(const sensing_settings& settings, index_t samples,
                                 index_t longest_transform, bool is_iq)
    : iq(is_iq), length(fast_size_below(
                     samples / ((samples + longest_transform - 1) / longest_transform))),
      segments(samples / length), first_bin(iq ? -length / 2 : 0),
      bins(iq ? length : length / 2), bin_width(settings.sample_rate / length)
{
    if (settings.band) {
        const double low = std::max<double>(first_bin, settings.band->first / bin_width);
        const double high =
            std::min<double>(first_bin + bins, settings.band->second / bin_width);
        require(high - low >= 64,
                "under 64 bins of the band are in view: widen it, or use a longer window");
        bins = fast_size_below(static_cast<index_t>(high - low));
        first_bin = std::lround(low + (high - low - bins) / 2);
    }
}

spectrometer::spectrometer(const spectrum_layout& layout)
    : d_layout(layout), d_transform(layout.length, layout.iq), d_power(layout.bins),
      d_segment_power(layout.bins)
{
    // Softening the ends stops a strong neighbour leaking across the band. It is so slight
    // that the bins stay independent and a pilot keeps its height.
    const index_t ramp = layout.length / 256;
    d_taper = hann_window(2 * ramp + 2, layout.iq)
                  .segment(layout.iq ? 2 : 1, ramp * (layout.iq ? 2 : 1));
}

std::size_t spectrometer::keep(index_t first_bin, index_t count)
{
    d_excerpts.push_back({ first_bin, matrix<std::complex<float>>(d_layout.segments, count) });
    return d_excerpts.size() - 1;
}

void spectrometer::load(sample_view segment)
{
    auto samples = d_transform.samples();
    const auto scale = static_cast<float>(1 / std::sqrt(d_layout.length * d_layout.segments));
    volk_32f_s32f_multiply_32f(samples.data(), segment.data, scale, samples.size());
    if (d_blanking) {
        blank(samples);
    }
    samples.head(d_taper.size()) *= d_taper;
    samples.tail(d_taper.size()) *= d_taper.reverse();
}

void spectrometer::measure(sample_view centered)
{
    const spectrum_layout& l = d_layout;
    const auto bins = d_transform.bins();
    const index_t negative = std::clamp<index_t>(-l.first_bin, 0, l.bins);
    for (index_t segment = 0; segment < l.segments; ++segment) {
        load(centered.slice(segment * l.length, l.length));
        d_transform.execute();
        float* out = segment == 0 ? d_power.data() : d_segment_power.data();
        volk_32fc_magnitude_squared_32f(out, bins.data() + wrap(l.first_bin, l.length),
                                        negative);
        volk_32fc_magnitude_squared_32f(
            out + negative, bins.data() + std::max<index_t>(0, l.first_bin), l.bins - negative);
        if (segment > 0) {
            volk_32f_x2_add_32f(d_power.data(), d_power.data(), out, l.bins);
        }
        for (kept_bins& kept : d_excerpts) {
            index_t bin = wrap(kept.first, l.length);
            for (auto& value : kept.values.row(segment)) {
                value = bin < bins.size() ? bins[bin] : 0;
                bin = bin + 1 < l.length ? bin + 1 : 0;
            }
        }
    }
    // Removing the mean emptied the bin at DC.
    const index_t dc = -l.first_bin;
    if (dc >= 0 && dc + 2 < l.bins) {
        d_power[dc] = (d_power[dc + 1] + d_power[dc > 0 ? dc - 1 : 2]) / 2;
    }
}

} // namespace gr::kernelsense
