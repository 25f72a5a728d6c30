#include "stats/average_spectrum.h"

#include "kernels/fourier.h"

#include <volk/volk.h>

namespace gr::kernelsense {
namespace {
// VOLK sums in single precision, so long vectors go in pieces.
constexpr std::size_t piece = 16384;
} // namespace

average_spectrum::average_spectrum(sample_view samples, double sample_rate, index_t size)
    : power(doubles::Zero(samples.iq ? size : size / 2)),
      first_center(samples.iq ? -sample_rate / 2 : 0), bin_width(sample_rate / size)
{
    fourier transform(size, samples.iq);
    const floats window = hann_window(size, samples.iq);
    floats frame_power(power.size());
    for (std::size_t start = 0; start + size <= samples.size; start += size / 2) {
        const sample_view frame = samples.slice(start, size);
        subtract(frame, sample_mean(frame), transform.samples().data());
        transform.samples() *= window;
        transform.execute();
        volk_32fc_magnitude_squared_32f(frame_power.data(), transform.bins().data(),
                                        power.size());
        const float total = frame_power.sum();
        if (std::isfinite(total) && total > 0) {
            power += frame_power.cast<double>();
            averages += 0.95; // what the overlap leaves of each frame's worth
        }
    }
    if (samples.iq) {
        std::rotate(power.begin(), power.begin() + size / 2, power.end());
    }
    // The bins at DC hold the receiver's offset, or the hole that removing it leaves.
    const index_t dc = samples.iq ? size / 2 : 0;
    const double beside = samples.iq ? std::min(power[dc - 2], power[dc + 2]) : power[2];
    power.segment(samples.iq ? dc - 1 : 0, samples.iq ? 3 : 2) = beside;
    power /= std::max(power.sum(), 1e-300);
}

index_t resolution_for(std::size_t samples, index_t most)
{
    index_t size = 64;
    while (2 * size <= most && 2 * size * 24 <= static_cast<index_t>(samples)) {
        size *= 2;
    }
    return size;
}

Eigen::Array2f sample_mean(sample_view samples)
{
    Eigen::Array2d sum = Eigen::Array2d::Zero();
    for (std::size_t first = 0; first < samples.size; first += piece) {
        const sample_view part = samples.slice(first, std::min(piece, samples.size - first));
        Eigen::Array2f part_sum = Eigen::Array2f::Zero();
        if (samples.iq) {
            volk_32fc_accumulator_s32fc(reinterpret_cast<lv_32fc_t*>(part_sum.data()),
                                        reinterpret_cast<const lv_32fc_t*>(part.data),
                                        part.size);
        } else {
            volk_32f_accumulator_s32f(part_sum.data(), part.data, part.size);
        }
        sum += part_sum.cast<double>();
    }
    return (sum / samples.size).cast<float>();
}

void subtract(sample_view samples, const Eigen::Array2f& mean, float* out)
{
    const floats pattern =
        floats::NullaryExpr(256, [&](index_t i) { return mean[samples.iq ? i % 2 : 0]; });
    for (std::size_t first = 0; first < samples.floats(); first += pattern.size()) {
        volk_32f_x2_subtract_32f(
            out + first, samples.data + first, pattern.data(),
            std::min<std::size_t>(pattern.size(), samples.floats() - first));
    }
}

double mean_power(sample_view samples)
{
    double sum = 0;
    for (std::size_t first = 0; first < samples.floats(); first += piece) {
        float part = 0;
        volk_32f_x2_dot_prod_32f(&part, samples.data + first, samples.data + first,
                                 std::min(piece, samples.floats() - first));
        sum += part;
    }
    return sum / samples.size;
}

} // namespace gr::kernelsense
