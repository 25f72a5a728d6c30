#include "evidence/modulation/embedding.h"

namespace gr::kernelsense {

bool is_gaussian(const embedding& own)
{
    // Isserlis's theorem gives its fourth moments from its correlation.
    constexpr float most_harmonic =
        0.2F; // of the way to one: keying or a slow frequency gives more
    constexpr float most_likeness = 0.22F; // which takes in 8VSB
    const Eigen::Array<float, embedding_lags, 1> squared =
        part_of(own, first_harmonic).square();
    return ((part_of(own, second_harmonic) - squared).abs() < most_harmonic * (1 - squared))
               .all() &&
           ((part_of(own, envelope_likeness) - (1 + squared) / 2).abs() < most_likeness)
               .all() &&
           own[on_share] < 0.5F + most_likeness;
}

bool is_bare_carrier(const embedding& own)
{
    constexpr float least = 0.75F; // of the values, which are all one without noise
    return own.minCoeff() > least;
}

modulation_moments::modulation_moments(const Eigen::Ref<const complexes>& x) : d_size(x.size())
{
    const complexes unit = x * (1 / std::sqrt(x.abs2().mean() + least_float));
    const floats powers = unit.abs2();
    d_fourth = powers.square().mean();
    d_moments.setZero();
    complexes turns;
    for (index_t i = 0; i < embedding_lags; ++i) {
        const index_t lag = index_t{ 1 } << i;
        const index_t pairs = d_size - lag;
        turns = unit.tail(pairs) * unit.head(pairs).conjugate();
        const auto set = [&](embedding_part part, auto mean) {
            d_moments[part * embedding_lags + i] = std::abs(mean);
        };
        set(first_harmonic, turns.mean());
        set(second_harmonic, turns.square().mean());
        set(smoothness, (turns.tail(pairs - lag) * turns.head(pairs - lag).conjugate()).mean());
        set(envelope_likeness, (powers.tail(pairs) * powers.head(pairs)).mean());
    }
}

std::optional<modulation_moments::estimate> modulation_moments::without(double noise) const
{
    constexpr double deviations = 3; // by which the signal's fourth moment must be above zero
    const double error = noise / std::sqrt(d_size);
    const double second = std::max(1 - noise, error); // a short burst may hardly show in it
    noise = 1 - second;
    const double with_noise = 2 * second * noise + noise * noise; // in a product of two powers
    const double fourth = d_fourth - 2 * with_noise;
    if (!(fourth > deviations * error * 2 * (noise + 2 * second))) {
        return {};
    }
    estimate own{ d_moments, {} };
    own.mean.segment<embedding_lags>(envelope_likeness * embedding_lags) -=
        static_cast<float>(with_noise);
    own.mean[on_share] = static_cast<float>(second * second);
    own.mean.head<embedding_lags>() *= static_cast<float>(fourth / second);
    own.mean = (own.mean / static_cast<float>(fourth)).min(1).max(0);

    // Half of a complex mean's variance lies along it. The term of the first order in the noise
    // cancels in the ratio.
    const double quartic = noise * noise * (20 * fourth + noise * (16 * second + 4 * noise));
    own.variance.setConstant(static_cast<float>(quartic / (2 * d_size * fourth * fourth)));
    own.variance.head<embedding_lags>() =
        static_cast<float>(with_noise / (2 * d_size * second * second));
    return own;
}

} // namespace gr::kernelsense
