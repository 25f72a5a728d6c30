#include "noise/front_end.h"

#include "dsp/sample_sums.h"
#include "dsp/smoothing.h"
#include "noise/dc_steps.h"
#include "noise/impulse_blanker.h"
#include "noise/overload.h"

namespace gr::kernelsense {
namespace {

// A pilot gains from one long transform, until its phase wanders.
constexpr index_t longest_coherent_transform = index_t{ 1 } << 18;
constexpr index_t coarse_transform = 512;
constexpr int least_bins = 64; // of part of a band: fewer cannot show an outline

// Tapering the ends stops a strong neighbour leaking across the band. The usual taper is so
// short that bins stay independent and a pilot keeps its height. The heavy one costs 0.3 dB.
constexpr index_t length_over_ramp = 256;
constexpr index_t heavy_length_over_ramp = 16;
constexpr index_t ramps_of_leakage = 2; // times that ratio is how many bins leakage reaches

// Under this power, the squares of single-precision samples underflow.
constexpr double silent_power = 1e-35;
// A constant leaves the rounding error of its mean behind, which is under this share of it.
constexpr double rounding_of_dc = 1e-6;

//! More samples show finer colour, so that more of it must be allowed for. This much covers the
//! roll-off and ripple of the receivers that were tried, and costs a narrow signal under 1 dB.
int colour_order_for(const spectrum_layout& l, double widest_signal)
{
    const double independent_bins = l.count_in(1);
    const double widest_share = widest_signal / l.width();
    // Part of the band has fewer turns of the receiver's colour.
    const double turns = std::sqrt(static_cast<double>(l.bins) / l.whole_bins());
    constexpr double usual_bins = 2048;
    // A narrow signal is unlike any colour, so a coarser fit will do, and takes less of it.
    constexpr double narrow = 0.1; // of the band
    constexpr double narrow_order = 6;
    constexpr double wide_order = 10;
    const double usual_order =
        widest_share > 0 && widest_share < narrow ? narrow_order : wide_order;
    constexpr double growth = 1.0 / 8;
    constexpr double bins_for_each = 32; // with fewer, the fit would be mostly error
    return static_cast<int>(std::min(
        std::round(turns * usual_order * std::pow(independent_bins / usual_bins, growth)),
        independent_bins / bins_for_each));
}

//! Enough to follow the colour's polynomial even at the ends, where it turns fastest, each with
//! enough bins for its logarithm to be steady.
index_t parts_of(index_t bins, int colour_order)
{
    constexpr index_t parts_for_each = 6;
    constexpr index_t fewest = 8;
    constexpr index_t usual = 64; // so that a narrow signal takes few with it
    constexpr index_t least_bins_each = 32;
    return divisor_from(
        bins, std::max({ fewest, parts_for_each * colour_order,
                         std::min(std::max<index_t>(usual, colour_order * colour_order),
                                  bins / least_bins_each) }));
}

floats rising_ramp(index_t samples, bool iq)
{
    const index_t width = iq ? 2 : 1;
    return hann_window(2 * samples + 2, iq).segment(width, samples * width);
}

index_t slots_of(const spectrum_layout& l)
{
    constexpr double spur_width = 125; // Hz: in a long window, a spur wanders by less
    constexpr double fewest = 2048;    // so that a narrow signal still has many
    return divisor_from(l.bins, std::lround(std::min<double>(
                                    l.bins, std::max(fewest, l.width() / spur_width))));
}

spectrum_layout lay_out(const sensing_settings& settings, index_t samples,
                        const front_end_needs& needs, bool iq)
{
    const index_t longest = needs.coherent ? longest_coherent_transform : coarse_transform;
    if (!needs.coherent && samples >= longest) {
        samples -= samples % longest;
    }
    spectrum_layout l;
    l.iq = iq;
    l.length = fast_size_below(samples / ((samples + longest - 1) / longest));
    l.segments = samples / l.length;
    l.first_bin = iq ? -l.length / 2 : 0;
    l.bins = iq ? l.length : l.length / 2;
    l.bin_width = settings.sample_rate / l.length;
    if (settings.band) {
        const double low = std::max<double>(l.first_bin, settings.band->first / l.bin_width);
        const double high =
            std::min<double>(l.first_bin + l.bins, settings.band->second / l.bin_width);
        require(high - low >= least_bins,
                "under {} bins of the band are in view: widen it, or use a longer window",
                least_bins);
        l.bins = fast_size_below(static_cast<index_t>(high - low));
        l.first_bin = std::lround(low + (high - low - l.bins) / 2);
    }
    l.colour_order = colour_order_for(l, needs.widest);
    l.parts = parts_of(l.bins, l.colour_order);
    l.slots = slots_of(l);
    return l;
}

} // namespace

front_end::front_end(const sensing_settings& settings, const front_end_needs& needs, bool iq)
    : d_coherent(needs.coherent), d_window(settings.window_size()),
      d_frame(needs.hop > needs.frame ? needs.frame : d_window),
      d_hop(needs.hop > needs.frame ? needs.hop : d_window),
      d_kept(((d_window - d_frame) / d_hop + 1) * d_frame),
      d_layout(lay_out(settings, d_kept, needs, iq)),
      d_whole_parts(parts_of(d_layout.whole_bins(), d_layout.colour_order))
{
}

periodogram_settings front_end::periodogram_plan() const
{
    const spectrum_layout& l = d_layout;
    const index_t ramp = l.length / length_over_ramp;
    const window_function tukey{ rising_ramp(ramp, l.iq),
                                 static_cast<float>(1 / std::sqrt(l.length * l.segments)) };
    periodogram_settings plan{ l.length, l.iq, tukey, l.iq ? -l.length / 2 : 0,
                               l.whole_bins() };
    plan.kept_segments = d_coherent ? l.segments : 1;
    return plan;
}

front_end::scratch::scratch(const front_end& owner)
    : d_samples(owner.d_kept * (owner.d_layout.iq ? 2 : 1)),
      d_energies(d_samples.size() / blanker_block), d_periodogram(owner.periodogram_plan()),
      d_psd(owner.d_layout.whole_bins())
{
}

conditioned_window front_end::condition(sample_view window, scratch& space) const
{
    volk::vector<float>& kept = space.d_samples;
    const sample_view received = window;
    conditioned_window result;
    result.samples = { kept.data(), d_kept, d_layout.iq };
    if (d_kept < d_window) {
        for (std::size_t i = 0; i * d_frame < d_kept; ++i) {
            const sample_view frame = window.slice(i * d_hop, d_frame);
            std::copy_n(frame.data, frame.floats(), kept.data() + i * frame.floats());
        }
        window = result.samples;
    }
    const auto [dc, extremes] = summary_of(window);
    const std::size_t at_extremes = center(window, dc, extremes, space, result);
    result.dc_power = dc.cast<double>().square().sum();

    const auto is_constant = [&] {
        return result.power < rounding_of_dc * result.dc_power &&
               std::equal(kept.begin() + window.width(), kept.end(), kept.begin());
    };
    if (!std::isfinite(result.power + result.dc_power)) {
        result.fault = cause::not_finite;
    } else if (result.power < silent_power || is_constant()) {
        result.fault = cause::silence;
    } else if (at_extremes >= least_clipped) {
        result.clipped = clipped_share(received);
    }
    constexpr double least_dc = 30; // bins of noise: the steps of a weaker offset are harmless
    if (d_coherent && result.fault == cause::none &&
        result.dc_power * d_kept > least_dc * result.power &&
        remove_dc_steps({ kept.data(), static_cast<index_t>(kept.size()) }, window.iq, dc)) {
        center(result.samples, Eigen::Array2f::Zero(), extremes, space, result);
    }
    return result;
}

std::size_t front_end::center(sample_view window, const Eigen::Array2f& dc,
                              std::array<float, 2> extremes, scratch& space,
                              conditioned_window& result)
{
    floats& energies = space.d_energies;
    const std::size_t at_extremes =
        simd::center_blocks(window.data, energies.size(), { dc[0], dc[window.iq ? 1 : 0] },
                            extremes, space.d_samples.data(), energies.data());
    const std::size_t done = energies.size() * blanker_block / window.width();
    const sample_view rest = window.slice(done, window.size - done);
    double energy = 0;
    if (rest.size > 0) {
        energy = rest.size * subtract(rest, dc, space.d_samples.data() + done * window.width());
    }
    constexpr index_t piece = 512; // single precision holds a sum of so many
    for (index_t first = 0; first < energies.size(); first += piece) {
        energy += energies.segment(first, std::min(piece, energies.size() - first)).sum();
    }
    result.power = energy / window.size;
    return at_extremes;
}

whole_spectrum front_end::transform(scratch& space) const
{
    const spectrum_layout& l = d_layout;
    periodogram& p = space.d_periodogram;
    p.sum({ space.d_samples.data(), static_cast<std::size_t>(l.segments * l.length), l.iq },
          space.d_psd.data());
    space.d_parts = group_means(space.d_psd, d_whole_parts);
    return { l,
             { space.d_psd.data(), space.d_psd.size() },
             p.first_spectrum(),
             static_cast<index_t>(p.spectra().stride) };
}

double front_end::taper_heavily(scratch& space) const
{
    // The means of a raised cosine's square, and of its fourth power.
    constexpr double ramp_power = 3.0 / 8;
    constexpr double ramp_squared_power = 35.0 / 128;
    const spectrum_layout& l = d_layout;
    const index_t width = l.iq ? 2 : 1;
    const index_t ramp = l.length / heavy_length_over_ramp;
    if (space.d_heavy_ramp.size() == 0) {
        space.d_heavy_ramp = rising_ramp(ramp, l.iq);
    }
    const double in_ramps = 2.0 * ramp / l.length;
    const double power = 1 - in_ramps * (1 - ramp_power);
    for (index_t segment = 0; segment < l.segments; ++segment) {
        Eigen::Map<floats> samples(space.d_samples.data() + segment * l.length * width,
                                   l.length * width);
        samples *= static_cast<float>(1 / std::sqrt(power));
        samples.head(ramp * width) *= space.d_heavy_ramp;
        samples.tail(ramp * width) *= space.d_heavy_ramp.reverse();
    }
    return (1 - in_ramps * (1 - ramp_squared_power)) / (power * power);
}

bool front_end::blank(const whole_spectrum& spectrum, const strong_signals& strong,
                      scratch& space) const
{
    constexpr double hiding = 0.25; // of the floor's power: weaker signals hide no impulse
    const spectrum_layout& l = d_layout;
    const index_t floats_each = l.length * (l.iq ? 2 : 1);
    const index_t blocks = floats_each / blanker_block;
    bool found = false;
    for (index_t segment = 0; segment < l.segments; ++segment) {
        float* samples = space.d_samples.data() + segment * floats_each;
        const Eigen::Map<floats> energies(space.d_energies.data() + segment * blocks, blocks);
        sample_view background(samples, l.length, l.iq);
        if (strong.highest_power > hiding * strong.floor) {
            if (!space.d_backward) {
                space.d_backward.emplace(l.length, l.iq ? fourier::direction::iq_backward
                                                        : fourier::direction::real_backward);
            }
            background = background_of(spectrum, strong, segment, *space.d_backward);
            simd::center_blocks(background.data, blocks, {}, {},
                                space.d_backward->samples().data(),
                                space.d_energies.data() + segment * blocks);
        }
        found |= blank_impulses(background, energies, samples);
    }
    return found;
}

void front_end::clean(cleaned_window& m, scratch& space) const
{
    whole_spectrum spectrum = transform(space);
    strong_signals strong(spectrum, space.d_parts);
    index_t leakage_reach = length_over_ramp * ramps_of_leakage;
    const auto measure_again = [&] {
        transform(space);
        strong = strong_signals(spectrum, space.d_parts);
    };
    // Cutting off so strong a signal at the window's ends would be an impulse in itself.
    constexpr double overwhelming = 4; // times the floor's power
    if (strong.highest_power > overwhelming * strong.floor) {
        m.unevenness = taper_heavily(space);
        leakage_reach = heavy_length_over_ramp * ramps_of_leakage;
        measure_again();
    }
    // An image goes first. Left among the strong signals, it would shelter part of an impulse.
    const auto cancel = [&] {
        if (cancel_images(spectrum, strong, space.d_parts)) {
            space.d_parts = group_means(space.d_psd, d_whole_parts);
            strong = strong_signals(spectrum, space.d_parts);
        }
    };
    cancel();
    if (blank(spectrum, strong, space)) {
        // The impulses were in the mean.
        subtract(m.samples, sample_mean(m.samples), space.d_samples.data());
        const double before = space.d_parts.mean();
        measure_again();
        m.blanked_share = 1 - space.d_parts.mean() / before;
        cancel();
    }
    m.unevenness = std::max(
        m.unevenness, unevenness_of({ space.d_energies.data(), space.d_energies.size() }));
    m.floor = strong.floor;
    m.strong_power = strong.power;
    if (!strong.runs.empty()) {
        suppress_leakage(spectrum, strong, leakage_reach);
        space.d_parts = group_means(space.d_psd, d_whole_parts);
    }
}

measurement front_end::measure(sample_view window, scratch& space) const
{
    cleaned_window m{ condition(window, space) };
    if (m.fault != cause::none) {
        return { m };
    }
    if (d_coherent) {
        clean(m, space);
    } else {
        transform(space);
    }
    const spectrum_layout& l = d_layout;
    Eigen::Map<floats> psd(space.d_psd.data() + l.first_bin + (l.iq ? l.length / 2 : 0),
                           l.bins);
    // Removing the mean emptied the bin at DC.
    const index_t dc = -l.first_bin;
    if (dc >= 0 && dc + 2 < l.bins) {
        psd[dc] = (psd[dc + 1] + psd[dc > 0 ? dc - 1 : 2]) / 2;
    }
    if (!l.is_whole_band()) {
        space.d_parts = group_means(psd, l.parts);
        m.power = space.d_parts.mean();
    }
    return { m,
             { psd.data(), psd.size() },
             { space.d_parts.data(), l.parts },
             space.d_periodogram.spectra() };
}

} // namespace gr::kernelsense
