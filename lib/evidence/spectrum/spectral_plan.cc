#include "evidence/spectrum/spectral_plan.h"

#include "evidence/spectrum/signature.h"
#include "dsp/smoothing.h"

#include <map>

namespace gr::kernelsense {
namespace {

//! The lines that deserve a search of their own: few, strong, and clear of the rest.
std::size_t count_pilots(const signature& s, const spectrum_layout& layout)
{
    constexpr std::size_t most = 3;
    std::size_t count = 0;
    for (const signature::line& line : s.lines) {
        const double beneath =
            signature_cells(s, line.frequency - layout.bin_width / 2, layout.bin_width, 1)[0];
        if (count > most || line.power < 0.2 * s.lines[0].power || line.power < 10 * beneath) {
            break;
        }
        ++count;
    }
    return count > most ? 0 : count;
}

//! As recorded, and if that was off-centre, also with the signal in the middle of the channel.
std::vector<spectral_plan::sweep> sweeps_for(const signal_template& t, const calibration& c)
{
    const double half_bin = c.window.spectrum().layout().bin_width / 2;
    const double range = std::min(search_range(t, c.settings),
                                  c.window.spectrum().layout().width() / 2 - half_bin);
    const index_t reach = std::lround(range / half_bin);
    const doubles spectrum = array_of(t.shape.spectrum).cast<double>();
    const double width = t.shape.bin_width / std::max(spectrum.square().sum(), 1e-30);
    const bool off_center = t.iq && range > 0 && !t.shape.roams && !t.shape.fills_band &&
                            spectrum.sum() > 0.5 &&
                            std::abs(t.shape.center) > std::max(0.002 * width, 0.2 * range);
    const index_t centered = off_center ? std::lround(-t.shape.center / half_bin) : 0;
    const index_t low = std::min<index_t>(0, centered) - reach;
    const index_t high = std::max<index_t>(0, centered) + reach;
    if (high - low <= 4 * reach + 1) {
        return { { low, high - low + 1 } };
    }
    return { { low, 2 * reach + 1 }, { high - 2 * reach, 2 * reach + 1 } };
}

//! The SNR at which the features together carry enough evidence for a detection.
double detection_snr(const spectral_plan& plan)
{
    constexpr double enough = 11; // nats
    const auto evidence = [&](double snr) {
        const doubles s =
            snr * plan.shape_whitening * (plan.shape - plan.shape.mean()).abs().cast<double>();
        double sum = plan.cell_count() * (s.square() / (2 + s)).sum();
        for (const auto& pilot : plan.pilots) {
            const double line = snr * pilot.gain;
            sum += plan.segments * line * line / (2 + line);
        }
        return sum;
    };
    double snr = 1e-3;
    for (double step = 1e3; step > 1.01; step = std::sqrt(step)) {
        snr = evidence(snr) < enough ? snr * std::sqrt(step) : snr / std::sqrt(step);
    }
    return snr;
}

} // namespace

double search_range(const signal_template& t, const sensing_settings& settings)
{
    if (t.shape.roams && !settings.max_offset) {
        return settings.sample_rate / 2;
    }
    const double frequency = settings.center_frequency.value_or(t.center_frequency.value_or(0));
    const double usual =
        std::max(std::min(25e3, 0.02 * settings.sample_rate), 60e-6 * std::abs(frequency));
    return settings.max_offset.value_or(std::min(usual, settings.sample_rate / 4));
}

spectral_plan::spectral_plan(const signal_template& t, const calibration& c)
    : sweeps(sweeps_for(t, c)), fills_band(t.shape.fills_band), flat_top(t.shape.flat_top),
      roams(t.shape.roams)
{
    const spectrum_layout& layout = c.window.spectrum().layout();
    // One that roams is sought from the middle of what is in view, not of the channel.
    home = t.shape.roams ? layout.low_edge() + layout.width() / 2 - t.shape.center -
                               c.settings.channel_offset
                         : 0;
    const double low_edge = layout.low_edge() - c.settings.channel_offset - home;
    segments = static_cast<int>(layout.segments);

    const auto first_other = t.shape.lines.begin() + count_pilots(t.shape, layout);
    for (auto line = t.shape.lines.begin(); line != first_other; ++line) {
        const double bin = (line->frequency - low_edge) / layout.bin_width - 0.5;
        if (bin >= 0 && bin < layout.bins - 1) {
            const index_t near = std::max<index_t>(0, std::lround(bin) - 16);
            const floats floor =
                c.profile.line_floor.segment(near, std::min<index_t>(33, layout.bins - near));
            pilots.push_back(
                { std::lround(2 * bin), line->power * layout.bins / quantile(floor, 0.5) });
        }
    }

    const auto shape_in = [&](index_t count) {
        doubles powers = signature_cells(t.shape, low_edge, layout.width() / count, count);
        add_lines(powers, { first_other, t.shape.lines.end() }, low_edge,
                  layout.width() / count);
        return floats((powers * count).cast<float>());
    };
    const auto detail = [](const floats& values) {
        return (values - values.mean()).square().mean();
    };
    const index_t finest = divisor_from(layout.bins, 8192);
    const double all_detail = detail(shape_in(finest));
    cells = divisor_from(layout.bins, 128);
    while (cells < finest && detail(shape_in(cells)) < 0.97 * all_detail) {
        cells = divisor_from(layout.bins, cells + cells / 4);
    }
    cell_bins = layout.bins / cells;
    shape = shape_in(cells);
    whitening = group_means(c.profile.whitening, cells);
    require(!pilots.empty() || detail(shape) > (fills_band ? 1e-5 : 0.02) *
                                                   std::max(std::pow(shape.mean(), 2), 1e-3),
            "the template, learned at {:.10g} S/s, has no pilot, edge or ripple within the "
            "{:.10g} Hz in view at {:.10g} S/s: sample faster or use a longer window",
            t.sample_rate, layout.width(), c.settings.sample_rate);
    shape_whitening = shape.square().sum() > 0
                          ? (shape.square() * whitening).sum() / shape.square().sum()
                          : 1;
    design_snr = detection_snr(*this);

    std::map<index_t, index_t> places;
    for (const sweep& s : sweeps) {
        for (index_t offset = s.first; offset < s.first + s.count; ++offset) {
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
