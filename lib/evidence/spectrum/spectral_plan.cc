#include "evidence/spectrum/spectral_plan.h"

#include "dsp/smoothing.h"
#include "evidence/spectrum/signature.h"

#include <map>

namespace gr::kernelsense {
namespace {

//! How many of the lines deserve a search of their own. More than three are a comb, which the
//! cells match better.
std::size_t count_pilots(const signature& s, const spectrum_layout& layout)
{
    constexpr std::size_t most = 3;
    constexpr double least_share = 0.2;     // of the strongest line's power
    constexpr double least_prominence = 10; // over the rest of the signal in the same bin
    std::size_t count = 0;
    for (const signature::line& line : s.lines) {
        const double beneath =
            signature_cells(s, line.frequency - layout.bin_width / 2, layout.bin_width, 1)[0];
        if (count > most || line.power < least_share * s.lines[0].power ||
            line.power < least_prominence * beneath) {
            break;
        }
        ++count;
    }
    return count > most ? 0 : count;
}

//! As recorded, and if that was off-centre, also with the signal in the middle of the channel.
std::vector<spectral_plan::offset_range> ranges_for(const template_header& header,
                                                    const signature& s, const calibration& c)
{
    // The signal's middle is known only roughly, so less than this is not off-centre.
    constexpr double share_of_width = 0.002;
    constexpr double share_of_range = 0.2;
    const double half_bin = c.layout().bin_width / 2;
    const double range =
        std::min(search_range(header, c.settings), c.layout().width() / 2 - half_bin);
    const index_t reach = std::lround(range / half_bin);
    const doubles spectrum = array_of(s.spectrum).cast<double>();
    const double width = s.bin_width / std::max(spectrum.square().sum(), least_double);
    const bool mostly_continuous = spectrum.sum() > 0.5;
    const bool off_center =
        header.iq && range > 0 && !header.frequency_agile && !s.fills_band() &&
        mostly_continuous &&
        std::abs(s.center) > std::max(share_of_width * width, share_of_range * range);
    const index_t centered = off_center ? std::lround(-s.center / half_bin) : 0;
    const index_t low = std::min<index_t>(0, centered) - reach;
    const index_t high = std::max<index_t>(0, centered) + reach;
    if (high - low <= 4 * reach + 1) {
        return { { low, high - low + 1 } };
    }
    return { { low, 2 * reach + 1 }, { high - 2 * reach, 2 * reach + 1 } };
}

//! The SNR at which the shape and pilots together carry enough evidence for a detection.
double detection_snr(const spectral_plan& plan)
{
    constexpr double enough = 11; // nats: about what a pfa of 0.01 over all offsets asks for
    const auto evidence = [&](double snr) {
        const doubles s = snr * plan.shape_whitening * plan.detail.abs().cast<double>();
        double sum = plan.cell_count() * (s.square() / (2 + s)).sum();
        for (const auto& pilot : plan.pilots) {
            const double line = snr * pilot.gain;
            sum += plan.segments * line * line / (2 + line);
        }
        return sum;
    };
    // Bisects in decibels, from -60 to 0.
    constexpr double midway = 1e-3;
    constexpr double close_enough = 1.01;
    double snr = midway;
    for (double step = 1 / midway; step > close_enough; step = std::sqrt(step)) {
        snr = evidence(snr) < enough ? snr * std::sqrt(step) : snr / std::sqrt(step);
    }
    return snr;
}

//! The noise around a pilot's bin: a median, since one spur there is not the floor.
double floor_near(index_t bin, const floats& line_floor)
{
    constexpr index_t reach = 16;
    const index_t first = std::max<index_t>(0, bin - reach);
    return quantile(
        floats(line_floor.segment(first, std::min(2 * reach + 1, line_floor.size() - first))),
        0.5);
}

//! Whether a shape has lines of its own, as regular keying makes, that would be taken for
//! spurs.
bool is_spiky(const floats& slots)
{
    constexpr float floor = 0.05F;       // of its peak: lower lines are lost in noise
    constexpr double limit = 2;          // over their surroundings
    constexpr double least_share = 0.05; // of its power
    const floats scaled = 1 + slots / (floor * slots.maxCoeff());
    double in_lines = 0;
    for (const spectral_line& line : find_lines(scaled, limit)) {
        in_lines += line.power;
    }
    return in_lines > least_share * (scaled - 1).sum();
}

double variance_of(const floats& values) { return (values - values.mean()).square().mean(); }

//! Whether a shape varies enough across the view to be told from a change of level.
bool has_contrast(const floats& shape, bool is_ripple)
{
    constexpr double least_ripple = 1e-5;  // of the variance over the squared mean
    constexpr double least_outline = 0.02; // more, since a receiver's own colour mimics it
    constexpr double least_in_view = 1e-3; // the squared mean of a signal almost out of view
    return variance_of(shape) > (is_ripple ? least_ripple : least_outline) *
                                    std::max(std::pow(shape.mean(), 2), least_in_view);
}

} // namespace

floats spectral_plan::shape_at(index_t shift) const
{
    floats moved = rotated(shape, shift);
    if (2 * shift <= cells) {
        moved.head(shift) = shape[0];
    } else {
        moved.tail(cells - shift) = shape[cells - 1];
    }
    return moved;
}

spectral_plan::spectral_plan(const template_header& header, const signature& s,
                             const calibration& c)
    : ranges(ranges_for(header, s, c)), fills_band(s.fills_band()),
      flat_top(s.form == signature::outline::flat_top), frequency_agile(header.frequency_agile)
{
    const spectrum_layout& layout = c.layout();
    // A frequency-agile signal is sought from the middle of the view, not of the channel.
    search_center = frequency_agile ? layout.low_edge() + layout.width() / 2 - s.center -
                                          c.settings.channel_offset
                                    : 0;
    const double low_edge = layout.low_edge() - c.settings.channel_offset - search_center;
    segments = static_cast<int>(layout.segments);

    const auto first_other = s.lines.begin() + count_pilots(s, layout);
    for (auto line = s.lines.begin(); line != first_other; ++line) {
        const double bin = (line->frequency - low_edge) / layout.bin_width - 0.5;
        if (bin >= 0 && bin < layout.bins - 1) {
            pilots.push_back(
                { std::lround(2 * bin), line->power * layout.bins /
                                            floor_near(std::lround(bin), c.noise.line_floor) });
        }
    }

    // Wide cells are quick. They narrow until they keep nearly all of the shape's variance.
    constexpr index_t fewest_cells = 128;
    constexpr index_t most_cells = 8192;
    constexpr double kept_variance = 0.97;
    constexpr index_t growth = 4; // each try has a quarter more cells
    const auto shape_in = [&](index_t count) {
        doubles powers = signature_cells(s, low_edge, layout.width() / count, count);
        add_lines(powers, { first_other, s.lines.end() }, low_edge, layout.width() / count);
        return floats((powers * count).cast<float>());
    };
    const index_t finest = divisor_from(layout.bins, most_cells);
    const double whole_variance = variance_of(shape_in(finest));
    cells = divisor_from(layout.bins, fewest_cells);
    while (cells < finest && variance_of(shape_in(cells)) < kept_variance * whole_variance) {
        cells = divisor_from(layout.bins, cells + cells / growth);
    }
    cell_bins = layout.bins / cells;
    shape = shape_in(cells);
    colour_order = c.noise.drifts ? layout.colour_order : 0;
    const Eigen::MatrixXf smooth = polynomial_basis(floats::Ones(cells), colour_order);
    whitening = group_means(c.noise.whitening, cells);
    if (c.noise.drifts) {
        // As a weight, the recording's own error would match itself in every window.
        whitening = projected(smooth, whitening.log()).exp();
    }
    require<out_of_view>(
        !pilots.empty() || has_contrast(shape, fills_band),
        "the template, learned at {:.10g} S/s, has no pilot, edge or ripple within the "
        "{:.10g} Hz in view at {:.10g} S/s: sample faster or use a longer window",
        header.sample_rate, layout.width(), c.settings.sample_rate);
    shape_whitening = shape.square().sum() > 0
                          ? (shape.square() * whitening).sum() / shape.square().sum()
                          : 1;
    if (!fills_band && shape.sum() > 0) {
        width = std::pow(shape.sum(), 2) / shape.square().sum();
        for (float rest = shape.sum() / 2 - shape[0]; rest > 0 && middle + 1 < cells;) {
            rest -= shape[++middle];
        }
    }
    has_comb = first_other != s.lines.end() || (width > 0 && is_spiky(shape_in(layout.slots)));
    constexpr double all_detail = 0.985; // of its variance: the rest does not show in the pfa
    detail = shape - projected(smooth, shape);
    if (pilots.empty() && variance_of(detail) > all_detail * variance_of(shape)) {
        colour_order = 0;
    }
    design_snr = detection_snr(*this);

    std::map<index_t, index_t> places;
    for (const offset_range& range : ranges) {
        for (index_t offset = range.first; offset < range.first + range.count; ++offset) {
            const index_t shift = std::lround(offset / (2.0 * cell_bins));
            const auto [place, is_new] = places.emplace(shift, cell_shifts.size());
            if (is_new) {
                cell_shifts.push_back(wrap(shift, cells));
            }
            if (is_new || !pilots.empty()) {
                offsets.push_back(pilots.empty() ? shift * 2 * cell_bins : offset);
                offset_cell.push_back(place->second);
            }
        }
    }
}

} // namespace gr::kernelsense
