#include "evidence/gated_recording.h"

#include "dsp/sample_sums.h"
#include "evidence/spectrum/signature.h"
#include "noise/measurement.h"

namespace gr::kernelsense {

namespace {

//! Whether the gates at or under `threshold` have a signal's ripple, as an idle LTE cell's do.
bool quiet_part_has_signal(sample_view samples, const doubles& powers, double threshold)
{
    constexpr std::size_t enough_samples = std::size_t{ 1 } << 20;
    constexpr index_t finest_transform = 2048;
    sample_buffer quiet;
    for (index_t g = 0; g < powers.size() && quiet.size() < enough_samples; ++g) {
        if (powers[g] > 0 && powers[g] <= threshold) {
            quiet.append(samples.slice(g * gate_size, gate_size));
        }
    }
    if (quiet.size() < least_samples) {
        return false;
    }
    const auto found = find_signature(
        welch_psd(quiet.view(), 1, resolution_for(quiet.size(), finest_transform)));
    return found && found->fills_band();
}

} // namespace

sample_view gated_recording::busiest(std::size_t most) const
{
    const std::size_t gates = std::min(on.size(), most / gate_size);
    std::ptrdiff_t gain = 0;
    std::ptrdiff_t best_gain = 0;
    std::size_t best = 0;
    for (std::size_t first = 1; first + gates <= on.size(); ++first) {
        gain += on[first + gates - 1] - on[first - 1];
        best = gain > best_gain ? first : best;
        best_gain = std::max(gain, best_gain);
    }
    return samples.view().slice(best * gate_size, gates * gate_size);
}

std::optional<std::size_t> gated_recording::usual_burst(std::size_t least_gap) const
{
    const auto gates = static_cast<index_t>(on.size());
    std::vector<index_t> lengths;
    span last;
    for (const span run : runs_where(gates, [&](index_t g) { return on[g]; })) {
        if (lengths.empty() || (run.first - last.end) * gate_size >= least_gap) {
            last.first = run.first;
            lengths.emplace_back();
        }
        last.end = run.end;
        lengths.back() = last.size();
    }
    if (lengths.empty() || last.size() == gates) {
        return {};
    }
    return static_cast<std::size_t>(quantile(lengths, 0.5)) * gate_size;
}

gated_recording gate(sample_buffer all)
{
    const std::size_t gates = all.size() / gate_size;
    all.data.resize(gates * gate_size * all.view().width());
    const auto part = [&](std::size_t g) { return all.view().slice(g * gate_size, gate_size); };
    const auto writable = [&](std::size_t g) { return all.data.data() + g * part(g).floats(); };

    Eigen::Array2d offset = Eigen::Array2d::Zero();
    std::vector<bool> on(gates);
    for (std::size_t g = 0; g < gates; ++g) {
        const double power = mean_power(part(g));
        on[g] = std::isfinite(power) && power > 0;
        if (on[g]) {
            offset += sample_mean(part(g)).cast<double>();
        }
    }
    const auto usable = std::ranges::count(on, true);
    require(usable * gate_size >= least_samples,
            "the recording holds no signal: it is silent, or full of NaN or infinity");
    doubles powers = doubles::Zero(gates);
    for (std::size_t g = 0; g < gates; ++g) {
        const double power = subtract(part(g), (offset / usable).cast<float>(), writable(g));
        powers[g] = on[g] ? power : 0;
    }

    // The loudest few gates are passed over, so that a click cannot set the loud level.
    constexpr double click_gates = 8;
    constexpr double click_share = 0.002;
    constexpr double least_off_time = 0.1;
    constexpr double dynamic_range = 1e-2; // what is 20 dB down is off, however quiet the floor
    constexpr double least_contrast = 1.6; // 2 dB: a steady signal's gates vary by less
    const double loud =
        quantile(powers, 1 - std::min(0.5, std::max(click_share, click_gates / gates)));
    const double quiet = std::max(quantile(powers, least_off_time), dynamic_range * loud);
    const double between = std::sqrt(loud * quiet);
    const double threshold =
        loud > least_contrast * quiet && !quiet_part_has_signal(all.view(), powers, between)
            ? between
            : 0;
    gated_recording gated;
    std::size_t burst = 0;
    for (std::size_t g = 0; g < gates; ++g) {
        on[g] = powers[g] > threshold;
        burst = on[g] ? burst + gate_size : 0;
        gated.longest_burst = std::max(gated.longest_burst, burst);
        if (on[g]) {
            gated.samples_on += gate_size;
            gated.power += powers[g] * gate_size;
        } else {
            constexpr std::size_t enough_quiet = std::size_t{ 1 } << 18;
            if (powers[g] > 0 && gated.quiet.size() < enough_quiet) {
                gated.quiet.append(part(g));
            }
            std::fill_n(writable(g), part(g).floats(), 0.0F);
        }
    }
    require(gated.samples_on > 0, "the recording holds no signal: it is constant");
    gated.power /= gated.samples_on;
    gated.samples = std::move(all);
    gated.on = std::move(on);
    return gated;
}

} // namespace gr::kernelsense
