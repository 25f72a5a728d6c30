#include "evidence/spectrum/quiet_check.h"

#include "dsp/fourier.h"
#include "dsp/smoothing.h"
#include "evidence/spectrum/signature.h"
#include "evidence/spectrum/spectral_plan.h"

// Whitening would hide a transmitter that is in the noise recording, so it is sought here
// first. Receivers have broad colour of their own: only the template's fine detail counts as
// evidence.

namespace gr::kernelsense {
namespace {

constexpr std::size_t most_samples = std::size_t{ 1 } << 22; // enough for a PSD good to 3%
constexpr index_t finest_transform = 4096;
constexpr double least_continuous_share = 0.7; // with less, the lines are the signal

//! What it takes to refuse a recording. A pilot in its place makes less enough.
struct standard_of_proof {
    double deviations;  //!< of the match over its sampling error
    double least_share; //!< of the recording's power
};
constexpr standard_of_proof with_pilot{ 3, 0.01 };
constexpr standard_of_proof by_shape{ 5, 0.1 };

// The share of the recording's detail that the template must explain. A ripple is only a small
// part of its own signal's detail.
constexpr double explained_by_outline = 0.45;
constexpr double explained_by_ripple = 0.08;
constexpr double least_detail = 0.05; // of the sampling error, for a PSD that has no other

doubles high_passed(const doubles& values, index_t reach)
{
    return values - running_mean(values, reach);
}

//! Bins each side over which colour is removed: a narrow signal is kept whole, and of a wide
//! one only the edges.
index_t colour_reach(const doubles& expected, bool fills_band)
{
    constexpr index_t least_reach = 8;
    constexpr index_t width_over_edge = 12;
    const index_t bins = expected.size();
    const index_t width =
        fills_band ? bins / 3
                   : std::lround(std::pow(expected.sum(), 2) / expected.square().sum());
    const bool is_wide = width > bins / 8;
    return std::max(least_reach, is_wide ? width / width_over_edge : width);
}

} // namespace

void require_quiet(sample_view noise, const template_header& header, const signature& shape,
                   const sensing_settings& settings)
{
    noise.size = std::min(noise.size, most_samples);
    welch_psd psd(noise, settings.sample_rate, resolution_for(noise.size, finest_transform));
    const doubles with_lines = psd.power;
    const std::vector<signature::line> lines = extract_lines(psd);
    const index_t bins = psd.power.size();
    const double first = psd.frequency(-0.5) - settings.channel_offset;
    doubles expected = signature_cells(shape, first, psd.bin_width, bins);
    if (array_of(shape.spectrum).sum() < least_continuous_share) {
        add_lines(expected, shape.lines, first, psd.bin_width);
        expected = running_mean(expected, 1);
        psd.power = running_mean(with_lines, 1);
    }
    if (!(expected.square().sum() > 0)) {
        return;
    }

    const index_t reach = colour_reach(expected, shape.fills_band());
    const doubles pattern = high_passed(expected, reach);
    const double pattern_energy = pattern.square().sum();
    const doubles detail = high_passed(psd.power, reach);
    const double sampling_error = psd.power.square().sum() / psd.averages;
    const double detail_energy =
        std::max(detail.square().sum() - sampling_error, least_detail * sampling_error);
    circular_correlator correlate((pattern * bins).cast<float>());
    const doubles agreement =
        correlate((detail * bins).cast<float>()).cast<double>() / (bins * bins);

    const double range = search_range(header, settings) + psd.bin_width;
    const double centered = header.iq && !shape.fills_band() ? -shape.center : 0;
    for (index_t shift = -bins / 2; shift < bins / 2; ++shift) {
        const double offset = shift * psd.bin_width;
        if (std::min(std::abs(offset), std::abs(offset - centered)) > range) {
            continue;
        }
        const double match = agreement[wrap(shift, bins)];
        const double share = match / pattern_energy; // of the recording's power
        // A line in the pilot's bin, within a factor of e of the power that the shape implies.
        const bool has_pilot =
            !shape.lines.empty() && std::ranges::any_of(lines, [&](const auto& line) {
                const signature::line& pilot = shape.lines[0];
                return std::abs(line.frequency - settings.channel_offset - pilot.frequency -
                                offset) < psd.bin_width &&
                       std::abs(std::log(line.power / (share * pilot.power))) < 1;
            });
        const standard_of_proof& proof = has_pilot ? with_pilot : by_shape;
        const bool significant =
            match > proof.deviations * std::sqrt(2 * sampling_error / bins * pattern_energy);
        const bool alike =
            has_pilot ||
            match * share > (shape.fills_band() ? explained_by_ripple : explained_by_outline) *
                                detail_energy;
        require<unusable_noise>(
            !significant || !alike || share < proof.least_share,
            "the noise recording holds the transmitter, at about {:.0f}% of its power: "
            "record the noise with the transmitter off, "
            "on an empty channel nearby, or without the antenna",
            std::min(100.0, 100 * share));
    }
}

} // namespace gr::kernelsense
