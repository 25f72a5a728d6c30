#include "dsp/sample_sums.h"

#include "simd/simd.h"

#include <volk/volk.h>

namespace gr::kernelsense {

// Sums are in single precision, so long vectors go in pieces.
constexpr std::size_t piece = 16384;

sample_summary summary_of(sample_view samples)
{
    Eigen::Array2d sum = Eigen::Array2d::Zero();
    std::array<float, 2> extremes{ INFINITY, -INFINITY };
    for (std::size_t first = 0; first < samples.floats(); first += piece) {
        const auto [sums, lowest, highest] =
            simd::totals_of(samples.data + first, std::min(piece, samples.floats() - first));
        sum += samples.iq ? Eigen::Array2d(sums[0], sums[1])
                          : Eigen::Array2d(sums[0] + sums[1], 0);
        extremes = { std::min(extremes[0], lowest), std::max(extremes[1], highest) };
    }
    return { (sum / samples.size).cast<float>(), extremes };
}

double subtract(sample_view samples, const Eigen::Array2f& mean, float* out)
{
    double sum = 0;
    for (std::size_t first = 0; first < samples.floats(); first += piece) {
        sum += simd::subtract_and_square(samples.data + first,
                                         std::min(piece, samples.floats() - first),
                                         { mean[0], mean[samples.iq ? 1 : 0] }, out + first);
    }
    return sum / samples.size;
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
