#include "scan/images.h"

#include "noise/image_fit.h"

namespace gr::kernelsense {
namespace {

span mirror_of(span bins, const scan_plane& plane)
{
    return { plane.bins() - bins.end + 1, plane.bins() - bins.first + 1 };
}

//! An image is coherent with the conjugate of its source, and far weaker.
std::optional<std::complex<float>> imbalance_in(const scan_plane& plane, const box& source)
{
    constexpr double beyond_chance = 10; // -log p
    constexpr index_t enough_cells = 2048;
    const span mirror = mirror_of(source.bins, plane);
    const index_t step = 1 + 2 * source.rows.size() * source.bins.size() / enough_cells;
    image_fit fit;
    for (index_t m = 2 * source.rows.first; m < 2 * source.rows.end; m += step) {
        const Eigen::Map<const complexes> frame(plane.frame(m), plane.bins());
        // Frames in which another signal lies over the image count for little.
        const double weight =
            1 / (frame.segment(mirror.first, mirror.size()).abs2().sum() + least_float);
        for (index_t bin = source.bins.first; bin < source.bins.end; ++bin) {
            fit.add(frame[bin], frame[plane.bins() - bin], weight);
        }
    }
    fit.count = worth_of_cell * source.bins.size() * source.rows.size() / step;
    const bool is_seen =
        fit.evidence() > beyond_chance && std::norm(fit.imbalance()) < worst_image;
    return is_seen ? std::optional(fit.imbalance()) : std::nullopt;
}

} // namespace

void image_canceller::cancel(scan_plane& plane, const scan_floor& floor, const box& source)
{
    constexpr float margin = 3;
    constexpr float left_over = 0.01F; // of an image, since the imbalance varies a little
    const span mirror = mirror_of(source.bins, plane);
    const std::optional<std::complex<float>> imbalance = imbalance_in(plane, source);
    d_ratio = imbalance ? std::norm(*imbalance) : d_ratio;
    if (d_ratio == 0) {
        return;
    }
    const auto inverse = floor.inverse().segment(mirror.first, mirror.size());
    const floats gains = margin * d_ratio * inverse *
                         floor.power().segment(source.bins.first, mirror.size()).reverse();
    for (index_t row = std::max(plane.rows().first, source.rows.first - 1);
         row < std::min(plane.rows().end, source.rows.end + 1); ++row) {
        const bool is_cancelled =
            imbalance && row >= source.rows.first && row < source.rows.end;
        if (is_cancelled) {
            plane.subtract_image(row, mirror, *imbalance, floor.inverse());
        }
        plane.claim(row).segment(mirror.first, mirror.size()) +=
            (is_cancelled ? left_over : 1) * gains *
            plane.power(row).segment(source.bins.first, mirror.size()).reverse();
    }
}

void image_canceller::operator()(scan_plane& plane, const scan_floor& floor,
                                 const outline& source)
{
    constexpr double faintest = 0.1; // image that could be found
    constexpr index_t piece = 64;    // bins: the imbalance varies with frequency
    if (!plane.iq() || worst_image * source.level < faintest) {
        return;
    }
    const index_t skirts = 2 + source.core.bins.size() / 8;
    const span bins{ std::max<index_t>(1, source.core.bins.first - skirts),
                     std::min(plane.bins(), source.core.bins.end + skirts) };
    // Where a signal is its own mirror, its image does no harm.
    const span own_mirror = mirror_of(bins, plane);
    for (const span side : { span{ bins.first, std::min(bins.end, own_mirror.first) },
                             span{ std::max(bins.first, own_mirror.end), bins.end } }) {
        const index_t pieces = (side.size() + piece - 1) / piece;
        for (index_t i = 0; i < pieces; ++i) {
            cancel(plane, floor,
                   { source.core.rows,
                     { side.first + side.size() * i / pieces,
                       side.first + side.size() * (i + 1) / pieces } });
        }
    }
}

} // namespace gr::kernelsense
