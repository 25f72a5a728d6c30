#include "scan/occupancy.h"

#include "scan/outline.h"

#include <numeric>

namespace gr::kernelsense {

occupancy occupancy_of(const floats& powers, double first, double step)
{
    const doubles own = (powers / (powers.maxCoeff() + least_float)).cast<double>() + 1e-12;
    doubles sums(own.size());
    std::partial_sum(own.begin(), own.end(), sums.begin());
    const double total = sums[own.size() - 1];
    const auto place = [&](double share) {
        const index_t i =
            std::lower_bound(sums.begin(), sums.end(), share * total) - sums.begin();
        return first + step * (i + 1 - (sums[i] - share * total) / own[i]);
    };
    return { place(0.005), place(0.995), place(0.1), place(0.9),
             step * total * total / own.square().sum() };
}

occupancy occupancy_of(const channel& own, span samples, channeliser& transforms)
{
    constexpr index_t longest = 4096;
    const index_t count = std::min(samples.size(), longest);
    const index_t size = power_of_two_from(std::max(count, own.size));
    fourier& forward = transforms.transform(size, fourier::direction::iq_forward);
    // A parabola, squared, is all but a Hann window, and is quicker to make.
    const floats window =
        (1 - floats::LinSpaced(count + 2, -1, 1).segment(1, count).square()).square();
    forward.iq_samples().setZero();
    forward.iq_samples().head(count) =
        own.samples.segment(samples.first + (samples.size() - count) / 2, count) * window;
    forward.execute();
    const auto noise = static_cast<float>(window.square().sum() * own.size / own.noise_bins);
    const floats excesses = rotated(forward.bins().abs2() / noise - 1, size / 2);

    // From the widest band that it could be, the level rises as the band closes in.
    constexpr int most_rounds = 8;
    span band{ 0, size };
    double level = own.samples.segment(samples.first, samples.size()).abs2().mean() - 1;
    for (int round = 0; round < most_rounds; ++round) {
        const likelihood_ratio ratio(std::max(0.1, level));
        const index_t before = band.size();
        band = best_run(band, [&](index_t i) { return ratio(excesses[i]); });
        level = excesses.segment(band.first, band.size()).mean();
        if (8 * band.size() > 7 * before) {
            break;
        }
    }
    const double step = static_cast<double>(own.size) / size;
    return occupancy_of(excesses.segment(band.first, band.size()).max(0),
                        own.centre + 0.5 + (band.first - size / 2.0 - 0.5) * step, step);
}

} // namespace gr::kernelsense
