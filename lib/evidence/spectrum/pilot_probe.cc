#include "evidence/spectrum/pilot_probe.h"

#include "simd/simd.h"

namespace gr::kernelsense {
namespace {
constexpr index_t lead = pilot_probe::taps / 2 - 1; // bins before the first that is probed
}

pilot_probe::pilot_probe(index_t first_half_bin, index_t count)
    : d_first_bin((first_half_bin - wrap(first_half_bin, 2)) / 2 - lead),
      d_parity(wrap(first_half_bin, 2)), d_count(count), d_between((d_parity + count + 1) / 2)
{
    for (index_t m = 0; m < taps; ++m) {
        d_taps[m] = 1 / (0.5F + static_cast<float>(lead - m));
    }
    d_taps.matrix().normalize();
}

void pilot_probe::add_powers(const std::complex<float>* bins, float* out)
{
    simd::combine_rows(
        rows_view<float>(reinterpret_cast<const float*>(bins), taps, 2 * d_between.size(), 2),
        d_taps.data(), reinterpret_cast<float*>(d_between.data()));
    const auto square = [](std::complex<float> v) {
        return v.real() * v.real() + v.imag() * v.imag();
    };
    for (index_t step = d_parity; step < d_count; step += 2) {
        out[step] += square(bins[lead + (step + d_parity) / 2]);
    }
    for (index_t step = 1 - d_parity; step < d_count; step += 2) {
        out[step] += square(d_between[(step + d_parity) / 2]);
    }
}

void pilot_probe::add_powers(rows_view<std::complex<float>> spectra,
                             const spectrum_layout& layout, float* out)
{
    const index_t first = wrap(layout.first_bin + d_first_bin, layout.length);
    const auto known = static_cast<index_t>(spectra.cols); // a real signal has only half
    for (std::size_t segment = 0; segment < spectra.rows; ++segment) {
        const std::complex<float>* row = spectra.row(segment);
        if (first + bins() <= known) {
            add_powers(row + first, out);
            continue;
        }
        d_wrapped.resize(bins());
        index_t bin = first;
        for (std::complex<float>& value : d_wrapped) {
            value = bin < known ? row[bin] : 0;
            bin = bin + 1 < layout.length ? bin + 1 : 0;
        }
        add_powers(d_wrapped.data(), out);
    }
}

std::vector<pilot_probe> probes_for(const spectral_plan& plan)
{
    std::vector<pilot_probe> probes;
    for (const spectral_plan::pilot& pilot : plan.pilots) {
        for (const spectral_plan::offset_range& range : plan.ranges) {
            probes.emplace_back(pilot.position + range.first, range.count);
        }
    }
    return probes;
}

void pilot_probe::add_tone(std::complex<float>* bins, index_t step,
                           std::complex<float> amplitude) const
{
    bins += (step + d_parity) / 2;
    if ((step + d_parity) % 2 == 0) {
        bins[lead] += amplitude;
    } else {
        Eigen::Map<Eigen::ArrayXcf>(bins, taps) +=
            amplitude * d_taps.cast<std::complex<float>>();
    }
}

} // namespace gr::kernelsense
