#include "evidence/spectrum/spectral_fit.h"

namespace gr::kernelsense {
namespace {

//! Sums over some cells, of what was seen and of what the template puts there.
struct region {
    double seen = 0;
    double expected = 0;

    double cells = 0;

    double mean() const { return seen / cells; }
    //! The SNR that would explain what stands above the floor.
    double snr(double floor) const { return (seen / floor - cells) / expected; }
};

//! Cuts the cells that `chosen` marks into runs of about equal `weight`.
template <class Mask>
std::vector<region> regions_of(const Mask& chosen, const floats& weight, index_t count,
                               const floats& cells, const floats& expected)
{
    const double total = chosen.select(weight, 0).sum();
    std::vector<region> regions(count);
    double passed = 0;
    for (index_t k = 0; k < cells.size(); ++k) {
        if (chosen[k]) {
            region& r = regions[std::min<index_t>(
                count - 1, static_cast<index_t>(passed / total * count))];
            r = { r.seen + cells[k], r.expected + expected[k], r.cells + 1 };
            passed += weight[k];
        }
    }
    std::erase_if(regions, [](const region& r) { return r.cells == 0; });
    return regions;
}

} // namespace

spectral_fit::spectral_fit(const spectral_plan& plan, const floats& cells, index_t shift,
                           std::optional<double> known_floor, bool site_noise,
                           double colour_error)
    : d_colour_error(colour_error)
{
    const floats shape = plan.shape_at(shift);
    const floats expected = shape * plan.whitening;
    const floats ones = floats::Ones(plan.cells);
    const auto likelihood = [&](double strength) {
        const floats model = (1 + static_cast<float>(strength) * expected).max(0.1F);
        return plan.cells * plan.cell_count() *
               (std::log(static_cast<double>(cells.mean() / (cells / model).mean())) -
                model.log().mean());
    };
    floor = cells.mean();
    if (plan.fills_band) {
        // The ripple's depth is the signal's share of the power, if it is as deep as the
        // template's.
        const double share = std::clamp<double>(
            (expected * (cells / floor - 1)).sum() / expected.square().sum(), 1e-6, 0.999);
        snr = known_floor && floor > 1.12 * *known_floor
                  ? (floor / *known_floor - 1) / plan.whitening.mean()
                  : share / (1 - share);
        log_likelihood = likelihood(share);
        return;
    }
    if (!(shape.sum() > 0)) {
        return;
    }

    const float typical = shape.square().sum() / shape.sum();
    const auto inside = (shape > 0.25F * typical).eval();
    const auto outside = (shape < 0.02F * typical).eval();
    const auto split = [&](const auto& chosen, const floats& weight, index_t count) {
        return regions_of(chosen, weight, count, cells, expected);
    };
    std::vector<double> floors;
    for (const region& r : split(outside, ones, 7)) {
        floors.push_back(r.mean());
    }
    if (floors.empty() && !known_floor) {
        return;
    }
    floor = floors.empty() ? INFINITY : std::max(quantile(floors, 0.4), 1e-7 * cells.mean());
    // With no gap in view, or neighbours on both sides, the calibration must do. The site is
    // taken to add 2 dB to it.
    if (known_floor && floor > 4 * *known_floor) {
        floor = site_noise ? std::clamp<double>(cells.mean(), *known_floor, 1.6 * *known_floor)
                           : *known_floor;
    }

    // Three deviations, and the error of the noise's colour.
    const auto doubt = [&](const region& r) {
        return (3 * std::max(1.0, r.mean() / floor) / std::sqrt(r.cells * plan.cell_count()) +
                0.03) *
                   r.cells / r.expected +
               colour_error;
    };
    const region whole = split(inside, ones, 1)[0];
    snr = whole.snr(floor);
    log_likelihood = likelihood(std::max(snr, 0.0));
    snr_error = doubt(whole) +
                3 / std::sqrt(std::max<index_t>(1, outside.count()) * plan.cell_count()) *
                    whole.cells / whole.expected;

    if (plan.flat_top) {
        // An echo of any strength takes at most about a sixth of a band this far down.
        const std::vector<region> parts = split(inside, shape, 16);
        const auto holes = std::ranges::count_if(
            parts, [&](const region& r) { return r.snr(floor) + doubt(r) < 0.1 * snr; });
        has_holes = holes > 0.3 * parts.size();
    }

    const double lowest =
        std::min<double>(floor, quantile(cells, 0.1) * (1 + 2 / std::sqrt(plan.cell_count())));
    const double base = plan.cell_count() >= 8 ? lowest : floor;
    edges = spill_of(plan, cells, shape / typical, base, whole.mean() - base);
}

bool spectral_fit::outshone_by(double pilot_snr) const
{
    constexpr double most_fading_gain = 8;  // of a pilot over the rest of its signal
    constexpr double usual_fading_gain = 2; // enough, together with a rare error of the colour
    return pilot_snr > most_fading_gain * (std::max(snr, 0.0) + snr_error - d_colour_error) +
                           usual_fading_gain * d_colour_error;
}

} // namespace gr::kernelsense
