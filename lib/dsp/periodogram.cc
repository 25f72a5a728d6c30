#include "dsp/periodogram.h"

#include "dsp/sample_sums.h"

#include <volk/volk.h>

namespace gr::kernelsense {
namespace {

void add(float* sums, const floats& power)
{
    volk_32f_x2_add_32f(sums, sums, power.data(), power.size());
}

void add(double* sums, const floats& power)
{
    doubles::Map(sums, power.size()) += power.cast<double>();
}

} // namespace

periodogram::periodogram(periodogram_settings settings)
    : d_settings(std::move(settings)),
      d_transform(d_settings.length, d_settings.iq, d_settings.kept_segments),
      d_power(d_settings.bins)
{
    d_settings.hop = d_settings.hop > 0 ? d_settings.hop : d_settings.length;
}

void periodogram::apply_window(sample_view segment)
{
    auto out = d_transform.samples();
    if (d_settings.detrend) {
        subtract(segment, sample_mean(segment), out.data());
        segment.data = out.data();
    }
    const floats& weights = d_settings.window.weights;
    if (weights.size() == out.size()) {
        volk_32f_x2_multiply_32f(out.data(), segment.data, weights.data(), out.size());
        return;
    }
    volk_32f_s32f_multiply_32f(out.data(), segment.data, d_settings.window.gain, out.size());
    out.head(weights.size()) *= weights;
    out.tail(weights.size()) *= weights.reverse();
}

void periodogram::transform(index_t row, float* power)
{
    const periodogram_settings& s = d_settings;
    const std::complex<float>* bins = d_transform.execute(row);
    const index_t negative = std::clamp<index_t>(-s.first_bin, 0, s.bins);
    if (negative > 0) {
        volk_32fc_magnitude_squared_32f(power, bins + s.length + s.first_bin, negative);
    }
    volk_32fc_magnitude_squared_32f(power + negative, bins + std::max<index_t>(0, s.first_bin),
                                    s.bins - negative);
}

template <class T>
index_t periodogram::sum(sample_view samples, T* out)
{
    const periodogram_settings& s = d_settings;
    index_t count = 0;
    for (std::size_t start = 0; start + s.length <= samples.size; start += s.hop) {
        apply_window(samples.slice(start, s.length));
        const index_t row = std::min(count, s.kept_segments - 1);
        if constexpr (std::is_same_v<T, float>) {
            if (count == 0 && !s.detrend) { // most sums have one segment, and need no addition
                transform(row, out);
                ++count;
                continue;
            }
        }
        transform(row, d_power.data());
        if (const float total = s.detrend ? d_power.sum() : 1;
            std::isfinite(total) && total > 0) {
            if (count++ == 0) {
                std::fill_n(out, s.bins, 0);
            }
            add(out, d_power);
        }
    }
    if (count == 0) {
        std::fill_n(out, s.bins, 0);
    }
    return count;
}

template index_t periodogram::sum(sample_view, float*);
template index_t periodogram::sum(sample_view, double*);

} // namespace gr::kernelsense
