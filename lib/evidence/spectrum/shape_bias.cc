#include "evidence/spectrum/shape_bias.h"

namespace gr::kernelsense {
namespace {

//! The mean square of the discriminant where the transmitter is not, or zero if that is
//! nowhere.
double spread_elsewhere(const spectral_plan& plan, const shape_discriminant& discriminant,
                        floats scores, double windows, index_t place,
                        shape_discriminant::scratch& space)
{
    constexpr float faintest = 0.02F;  // of the shape's peak
    constexpr double least_free = 0.1; // of the band
    constexpr double outlying = 4;     // deviations of the noise
    constexpr double deepest = 0.15;   // of the noise's level: more is another signal
    const double by_chance = outlying / std::sqrt(windows);
    const floats direction = discriminant.direction(place);
    scores -= direction * (direction * scores).sum();
    const floats shape = plan.shape_at(plan.cell_shifts[place]);
    const float peak = shape.maxCoeff();
    double free = 0;
    for (index_t i = 0; i < scores.size(); ++i) {
        if (shape[i] <= faintest * peak) {
            free += 1.0 / plan.cells;
        } else {
            scores[i] = 0; // its echoes ripple it too
        }
    }
    if (free < least_free) {
        return 0;
    }
    const auto limit = static_cast<float>(by_chance + deepest * std::sqrt(plan.cell_count()));
    return discriminant.mean_square(scores.min(limit).max(-limit), space) / free;
}

} // namespace

shape_bias::shape_bias(const spectral_plan& plan, const shape_discriminant& discriminant,
                       const floats& mean_scores, const noise_model& noise,
                       shape_discriminant::scratch& space)
{
    constexpr double noise_margin = 2; // times what noise alone adds to the spread
    constexpr double deviations = 4;   // ripple has heavier tails than noise
    constexpr float fading = 0.3F;     // of the wall, over which a match is given back
    // A receiver with several spurs has more that are too weak to name. This much puts the wall
    // at half of the discriminant that a detection needs.
    constexpr std::size_t several = 3;
    constexpr double unseen_spurs = 0.15;
    const double windows = noise.ripple_windows;
    const floats& steady = discriminant(mean_scores, space);
    index_t best = 0;
    steady.maxCoeff(&best);
    const double ripple =
        std::max(spread_elsewhere(plan, discriminant, mean_scores, windows, best, space) -
                     noise_margin / windows,
                 noise.lines.size() >= several ? unseen_spurs : 0);
    if (!(ripple > 0)) {
        return;
    }
    const double limit = deviations * std::sqrt(ripple + 1 / windows);
    wall = limit * (1 + fading);
    const floats share =
        ((1 + fading - steady.abs() / static_cast<float>(limit)) / fading).min(1).max(0);
    // It may be out of date, so it never adds to a match.
    by_shift = steady.max(0) * share * static_cast<float>(ripple / (ripple + 1 / windows));
}

} // namespace gr::kernelsense
