#include "evidence/spectrum/quiet_check.h"

#include "evidence/spectrum/signature.h"
#include "evidence/spectrum/spectral_plan.h"
#include "dsp/smoothing.h"

namespace gr::kernelsense {

namespace {

doubles high_passed(const doubles& values, index_t reach)
{
    return values - running_mean(values, reach);
}

} // namespace

void require_quiet(sample_view noise, const signal_template& t,
                   const sensing_settings& settings)
{
    // Whitening would hide a transmitter that is in the noise, so look for it here. Receivers
    // have broad colour of their own: only the template's fine detail counts as evidence.
    noise.size = std::min(noise.size, std::size_t{ 1 } << 22);
    average_spectrum spectrum(noise, settings.sample_rate, resolution_for(noise.size, 4096));
    const doubles with_lines = spectrum.power;
    const std::vector<signature::line> lines = extract_lines(spectrum);
    const index_t bins = spectrum.power.size();
    const double first = spectrum.frequency(-0.5) - settings.channel_offset;
    doubles expected = signature_cells(t.shape, first, spectrum.bin_width, bins);
    if (array_of(t.shape.spectrum).sum() < 0.7) {
        add_lines(expected, t.shape.lines, first, spectrum.bin_width);
        expected = running_mean(expected, 1);
        spectrum.power = running_mean(with_lines, 1);
    }
    if (!(expected.square().sum() > 0)) {
        return;
    }

    const auto width = t.shape.fills_band
                           ? bins / 3
                           : std::lround(std::pow(expected.sum(), 2) / expected.square().sum());
    const index_t reach = std::max<index_t>(8, width > bins / 8 ? width / 12 : width);
    const doubles pattern = high_passed(expected, reach);
    const doubles detail = high_passed(spectrum.power, reach);
    const double jitter = spectrum.power.square().sum() / spectrum.averages;
    const double detail_energy = std::max(detail.square().sum() - jitter, 0.05 * jitter);
    circular_correlator correlate((pattern * bins).cast<float>());
    const doubles agreement =
        correlate((detail * bins).cast<float>()).cast<double>() / (bins * bins);

    const double range = search_range(t, settings) + spectrum.bin_width;
    const double centered = t.iq && !t.shape.fills_band ? -t.shape.center : 0;
    for (index_t shift = -bins / 2; shift < bins / 2; ++shift) {
        const double offset = shift * spectrum.bin_width;
        if (std::min(std::abs(offset), std::abs(offset - centered)) > range) {
            continue;
        }
        const double match = agreement[wrap(shift, bins)];
        const double share = match / pattern.square().sum(); // of the noise's power
        const bool has_pilot =
            !t.shape.lines.empty() &&
            std::any_of(lines.begin(), lines.end(), [&](const auto& line) {
                const signature::line& pilot = t.shape.lines[0];
                return std::abs(line.frequency - settings.channel_offset - pilot.frequency -
                                offset) < spectrum.bin_width &&
                       std::abs(std::log(line.power / (share * pilot.power))) < 1;
            });
        const bool significant =
            match > (has_pilot ? 3 : 5) * std::sqrt(2 * jitter / bins * pattern.square().sum());
        const bool alike =
            has_pilot || match * share > (t.shape.fills_band ? 0.08 : 0.45) * detail_energy;
        require(!significant || !alike || share < (has_pilot ? 0.01 : 0.1),
                "the noise recording holds the transmitter, at about {:.0f}% of its power: "
                "record the noise with the transmitter off, "
                "on an empty channel nearby, or without the antenna",
                std::min(100.0, 100 * share));
    }
}

} // namespace gr::kernelsense
