#include "scan/channel.h"

namespace gr::kernelsense {

index_t power_of_two_from(double least)
{
    return index_t{ 1 } << std::lround(std::ceil(std::log2(std::max(1.0, least))));
}

fourier& channeliser::transform(index_t size, fourier::direction kind)
{
    return d_transforms.try_emplace({ size, kind }, size, kind).first->second;
}

channel channeliser::operator()(span frames, span bins, index_t taper, double level)
{
    constexpr index_t least_size = 8;
    const span passed{ std::max<index_t>(0, bins.first - taper),
                       std::min(d_plane.bins(), bins.end + taper) };
    const index_t count = passed.size();
    floats shape = floats::NullaryExpr(count, [&](index_t i) {
        const index_t beyond = std::max(
            { index_t{ 0 }, bins.first - passed.first - i, passed.first + i - bins.end + 1 });
        return static_cast<float>(0.5 + 0.5 * std::cos(pi * beyond / (taper + 1)));
    });
    channel made;
    made.size = std::max(least_size, power_of_two_from(count));
    // An even bin turns a whole number of times in a hop, so the frames join up in phase.
    made.centre = (passed.first + passed.end) / 4 * 2;

    made.noise_bins = shape.square().sum();
    const index_t hop = made.size / 2;
    made.samples.resize((frames.size() - 1) * hop);
    floats trust = floats::Ones(frames.size());

    // A frame's bin holds half of a row's power, and the Hann window's mean square is 3 / 8.
    const floats weights = shape.square() / made.noise_bins;
    shape *= (d_floor.inverse().segment(passed.first, count) * (0.75 / made.noise_bins)).sqrt();
    fourier& backward = transform(made.size, fourier::direction::iq_backward);
    const index_t below = std::clamp<index_t>(made.centre - passed.first, 0, count);
    const index_t first_above = passed.first + below - made.centre;
    floats gains(count);
    float row_trust = 1;
    auto out = backward.bins();
    out.setZero();
    for (index_t m = frames.first; m < frames.end; ++m) {
        if (const index_t row = m / 2; m == frames.first || m % 2 == 0) {
            gains = shape * (1 / std::sqrt(d_plane.gain(row)));
            row_trust = 1;
            if (d_plane.is_claimed(row)) {
                const auto wanted = static_cast<float>(level);
                const auto kept = (1 + wanted) /
                                  (d_plane.expected(row).segment(passed.first, count) + wanted);
                row_trust = (kept.square() * weights).sum();
                gains *= kept;
            }
        }
        const index_t place = m - frames.first;
        trust[place] = row_trust;
        const std::complex<float>* own = d_plane.frame(m) + passed.first;
        out.tail(below) = complexes::Map(own, below) * gains.head(below);
        out.segment(first_above, count - below) =
            complexes::Map(own + below, count - below) * gains.tail(count - below);
        backward.execute();
        if (place > 0) {
            made.samples.segment((place - 1) * hop, hop) += backward.iq_samples().head(hop);
        }
        if (m + 1 < frames.end) {
            made.samples.segment(place * hop, hop) = backward.iq_samples().tail(hop);
        }
    }
    made.trust = trust.head(frames.size() - 1).min(trust.tail(frames.size() - 1));
    return made;
}

} // namespace gr::kernelsense
