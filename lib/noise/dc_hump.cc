#include "noise/dc_hump.h"

namespace gr::kernelsense {
namespace {

constexpr double widest = 0.05;     // of the sample rate, on each side
constexpr double ring_growth = 1.4; // fine enough that the steps between rings do not show
constexpr index_t fewest_rings = 6;

//! What a positive multiple of a shape explains, besides a constant, as chi-squared.
double explained_by(const doubles& shape, const doubles& levels, const doubles& weights)
{
    const doubles centred = shape - (shape * weights).sum() / weights.sum();
    const double match = std::max(0.0, (centred * levels * weights).sum());
    return match * match / std::max((centred.square() * weights).sum(), least_double);
}

//! The nearest sequence that never rises, by pooling adjacent violators.
template <class Levels, class Weights>
doubles falling(const Levels& levels, const Weights& weights)
{
    doubles fitted = levels;
    for (index_t i = 1; i < fitted.size(); ++i) {
        for (index_t first = i; first > 0 && fitted[first - 1] < fitted[i]; --first) {
            const index_t count = i - first + 2;
            fitted.segment(first - 1, count) =
                (fitted * weights).segment(first - 1, count).sum() /
                weights.segment(first - 1, count).sum();
        }
    }
    return fitted;
}

} // namespace

dc_hump::dc_hump(const spectrum_layout& layout)
    : d_slots(layout.slots), d_dc((0.5 - layout.first_bin) * layout.slots / layout.bins)
{
    const auto dc = static_cast<index_t>(std::floor(d_dc));
    const double reach = widest * layout.length * layout.slots / layout.bins;
    if (dc < 0 || dc >= d_slots) {
        return;
    }
    std::vector<index_t> bounds{ dc };
    for (index_t out = 2; out <= reach; out = std::lround(std::ceil(out * ring_growth))) {
        if (dc - out >= 0) {
            bounds.insert(bounds.begin(), dc - out);
            ++d_first_above;
        }
        if (dc + out + 1 <= d_slots) {
            bounds.push_back(dc + out + 1);
        }
    }
    if (static_cast<index_t>(bounds.size()) <= fewest_rings) {
        return;
    }
    for (std::size_t i = 1; i < bounds.size(); ++i) {
        d_rings.push_back({ bounds[i - 1], bounds[i] });
    }
    d_zone = { bounds.front(), bounds.back() };
    d_ceiling = doubles::Constant(d_rings.size(), INFINITY);
    d_proven = d_heights = floats::Ones(d_zone.size());
}

doubles dc_hump::ring_means(const floats& slots, index_t shift) const
{
    return doubles::NullaryExpr(d_rings.size(), [&](index_t i) {
        const index_t first = wrap(d_rings[i].first - shift, d_slots);
        const index_t count = std::min(d_rings[i].size(), d_slots - first);
        return (slots.segment(first, count).sum() +
                slots.head(d_rings[i].size() - count).sum()) /
               static_cast<double>(d_rings[i].size());
    });
}

double dc_hump::lead_over_signals(const doubles& fitted, const doubles& levels,
                                  const doubles& weights, const footprint& transmitters) const
{
    constexpr double least_evidence = 10; // with the prior, two deviations
    const doubles distances = doubles::NullaryExpr(d_rings.size(), [&](index_t i) {
        return std::abs((d_rings[i].first + d_rings[i].end) / 2.0 - d_dc);
    });
    double as_hump = 0;
    for (index_t corner = 1; corner < d_zone.size() / 4; corner *= 2) {
        const doubles cusp = (distances + corner).inverse();
        as_hump = std::max({ as_hump, explained_by(cusp, levels, weights),
                             explained_by(cusp.square(), levels, weights) });
    }
    // A signal must fit better than any cusp, and nearly as well as the rings' own levels do.
    constexpr double nearly = 0.9;
    constexpr double overfit = 9; // what those gain from noise alone
    as_hump = std::max(as_hump, nearly * explained_by(fitted, levels, weights) - overfit);
    double as_signal = least_evidence;
    for (const auto& [shape, middle, width, shifts] : transmitters.narrow) {
        // One that lies further from DC than its own width does not pass for a hump.
        for (const index_t shift : shifts) {
            if (std::abs(wrap(std::lround(middle) + shift, d_slots) - d_dc) <= width) {
                as_signal = std::max(as_signal,
                                     explained_by(ring_means(shape, shift), levels, weights));
            }
        }
    }
    return as_hump - as_signal;
}

void dc_hump::update(const floats& slots, double count, bool is_settled,
                     const footprint& transmitters)
{
    constexpr double ceiling_deviations = 5;
    constexpr double lowest_foot = 0.8; // below which it is a signal's shadow
    const auto rings = static_cast<index_t>(d_rings.size());
    if (rings == 0) {
        return;
    }
    const doubles sizes =
        doubles::NullaryExpr(rings, [&](index_t i) { return 1.0 * d_rings[i].size(); });
    doubles levels = ring_means(slots);
    // The smooth colour rises toward a hump, so its foot is the outermost rings.
    const doubles foot =
        (sizes >= sizes.maxCoeff() / ring_growth / ring_growth).select(sizes, 0);
    levels /= std::clamp((levels * foot).sum() / foot.sum(), lowest_foot, 1.0);
    d_ceiling =
        d_ceiling.min(levels.max(1) * (1 + ceiling_deviations / (count * sizes).sqrt()));
    const index_t above = rings - d_first_above;
    doubles fitted(rings);
    fitted << falling(levels.head(d_first_above).reverse().eval(),
                      sizes.head(d_first_above).reverse().eval())
                  .reverse(),
        falling(levels.tail(above).eval(), sizes.tail(above).eval());
    constexpr double prior = 6; // a hump is commoner than a signal exactly on DC
    constexpr double beyond_doubt = 15;
    const double lead =
        lead_over_signals(fitted, levels, count * sizes / levels.max(1), transmitters);
    fitted = fitted.min(d_ceiling).max(1);
    fitted = 1 + (fitted - 1) /
                     std::max(1.0, ((fitted - 1) * sizes).sum() / (most_dc_hump * d_slots));
    if (lead < -prior) {
        d_heights = d_proven;
        return;
    }
    for (index_t i = 0; i < rings; ++i) {
        d_heights.segment(d_rings[i].first - d_zone.first, d_rings[i].size()) =
            static_cast<float>(fitted[i]);
    }
    if (lead > beyond_doubt && is_settled) {
        d_proven = d_heights;
    }
}

} // namespace gr::kernelsense
