#include "evidence/spectrum/signal_on_colour.h"

#include "dsp/smoothing.h"

#include <boost/math/tools/minima.hpp>

namespace gr::kernelsense {
namespace {

//! Whether the power where a signal should be is so far above the rest that colour is no
//! matter.
bool towers(const floats& logs, const floats& expected, bool is_narrow)
{
    constexpr double least_height = 5; // times the median, or for a wide signal the floor
    constexpr double floor_share = 0.05;
    const double rest = quantile(logs, is_narrow ? 0.5 : floor_share);
    const double within =
        ((logs - static_cast<float>(rest)).exp() * expected).sum() / expected.sum();
    return within > (is_narrow ? least_height : least_height * least_height);
}

//! The edge of a wide signal looks like a narrow one, once the smooth colour has been taken
//! off.
bool is_on_an_edge(index_t part, const observation& seen, const floats& logs, double count)
{
    constexpr double least_step = 0.3; // of the log PSD: more than a receiver's colour slopes
    constexpr double deviations = 6;
    return std::ranges::any_of(seen.occupied, [&](const occupied_run& run) {
        return !run.is_bump && run.overlaps({ part, part + 1 }) &&
               std::abs(logs[run.first] - logs[run.end - 1]) >
                   least_step + deviations / std::sqrt(count);
    });
}

double outline_snr_of(const floats& relative, const floats& expected, double count)
{
    constexpr double deviations = 3;
    const floats contrast = expected - expected.mean();
    const double energy = contrast.square().sum();
    const double snr = (contrast * relative).sum() / (relative.mean() * energy);
    return snr > deviations / std::sqrt(energy * count) ? snr : NAN;
}

} // namespace

signal_on_colour::signal_on_colour(const spectral_plan& plan, const Eigen::MatrixXf& basis,
                                   const observation& seen, const floats& cells, index_t shift)
{
    constexpr double weakest = 1e-3; // of the signal's peak, over the noise
    constexpr double strongest = 1e5;
    constexpr double quiet_share = 0.2;
    constexpr float deviations = 4;
    constexpr float dwarfing = 2; // times its height, in the logarithm: an echo stays under one
    const index_t parts = seen.log_colour.size();
    const double count = static_cast<double>(plan.cell_count()) * plan.cells / parts;
    const floats logs = regrouped(cells, parts).max(least_float).log();
    const floats expected = regrouped(plan.shape_at(shift) * plan.whitening, parts);

    const floats received = logs + seen.log_colour;
    const float quiet = static_cast<float>(quantile(received, quiet_share));

    floats correction = floats::Zero(parts);
    if (plan.width > 0 && towers(received, expected, plan.is_narrow())) {
        correction = quiet - seen.log_colour; // beside it, any colour is flat
    } else if (basis.size() > 0 && plan.width > 0) {
        const floats unit = expected / expected.maxCoeff();
        floats left;
        const auto misfit = [&](double log_peak) {
            left = received - (1 + static_cast<float>(std::exp(log_peak)) * unit).log();
            correction = projected(basis, left);
            left -= correction;
            return static_cast<double>(left.square().sum());
        };
        constexpr int bits = 6; // a few percent
        const double log_peak = boost::math::tools::brent_find_minima(misfit, std::log(weakest),
                                                                      std::log(strongest), bits)
                                    .first;
        misfit(log_peak);
        correction -= seen.log_colour;
        is_dwarfed = (unit > weakest).select(left, 0).maxCoeff() >
                     deviations * std::sqrt(seen.window.unevenness / count) +
                         dwarfing * std::log1p(std::exp(log_peak));
        index_t peak = 0;
        unit.maxCoeff(&peak);
        is_dwarfed |= plan.is_narrow() && is_on_an_edge(peak, seen, received, count);
    }

    floats colour = seen.log_colour + correction;
    if (seen.noise.power) {
        // What no drift since the recording can explain is left to stand as signal.
        const floats change = colour - seen.noise.usual_colour;
        const floats drift = change.min(change.minCoeff() + seen.widest_drift);
        colour = seen.noise.usual_colour + drift;
        known_floor = std::exp(-drift.mean());
        const floats since = received - seen.noise.usual_colour;
        outline_snr = outline_snr_of((since - since.mean()).exp(), expected, count);
    }
    gains = regrouped((seen.log_colour - colour).exp(), plan.cells);
    noise = regrouped((colour - colour.maxCoeff()).exp(), plan.cells);
    noise *= plan.whitening.inverse().mean() / (noise / plan.whitening).mean();
}

} // namespace gr::kernelsense
