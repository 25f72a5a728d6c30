#include "scan/skirts.h"

namespace gr::kernelsense {
namespace {

constexpr double visible = 2.5; // standard errors
constexpr double product_depth =
    3e-3;                         // of the peak: a stronger hump that stands apart is another
constexpr double skirt_level = 1; // that the cells are weighted for
constexpr index_t widest_carrier = 4; // bins
constexpr index_t brief_rows = 4;     // so few give a ragged spectrum, whose gaps mean nothing

//! Walks down one signal's skirts, and asks of each rise on the way whether it is its own.
class skirt_walk
{
public:
    skirt_walk(const scan_plane& plane, patch& own, const patch* earlier)
        : d_plane(plane), d_own(own), d_earlier(earlier), d_steady(steady_rows(own)),
          d_profile(plane, d_steady, skirt_level)
    {
        bin_profile strong(plane, d_steady, own.level);
        for (index_t bin = own.core.bins.first; bin < own.core.bins.end; ++bin) {
            own.spectrum[bin] = static_cast<float>(std::max(0.0, strong[bin].mean()));
        }
        d_peak = own.spectrum.maxCoeff();
        find_off_rows();
    }

    //! Returns the boundaries of the signal's band and of its reach, in one direction.
    std::pair<index_t, index_t> operator()(index_t direction)
    {
        constexpr index_t widest_cell = 16;
        constexpr index_t least_cells = 24; // that show a level to a fifth
        constexpr double fall = 0.8; // of a skirt from cell to cell, where another hides it
        const span core = d_own.core.bins;
        const index_t edge = direction > 0 ? core.end : core.first;
        index_t band = edge;
        index_t reach = edge;
        double valley =
            std::max<double>(d_own.level, d_own.spectrum[direction > 0 ? edge - 1 : edge]);
        for (index_t at = edge, next = edge;; at = next) {
            const index_t width =
                std::max(std::clamp<index_t>(std::abs(at - edge) / 4, 1, widest_cell),
                         is_brief() ? least_cells / d_steady.size() : 1);
            next = std::clamp<index_t>(at + direction * width, 0, d_plane.bins());
            const span cell{ std::min(at, next), std::max(at, next) };
            const index_t gap = std::abs(at - reach);
            if (cell.size() == 0 || (valley == 0 && !may_have_more(cell, gap))) {
                return { band, reach };
            }
            const excess found = d_profile.over(cell);
            const double level = found.mean();
            const double chance = visible * found.error();
            const bool rises =
                valley == 0 || at != band || level > 2 * valley + chance * (1 + valley);
            const bool is_lobe =
                level > chance && (!rises || is_related(cell, level, valley, gap));
            if (level > chance && (is_lobe || is_product(level) || was_own(cell, level)) &&
                (!rises || keeps_time(cell, level))) {
                for (index_t bin = cell.first; bin < cell.end; ++bin) {
                    // A narrow signal on a skirt may not lift the whole cell.
                    const excess own = d_profile[bin];
                    const double most =
                        rises ? INFINITY : 2 * level + visible * own.error() * (1 + level);
                    d_own.spectrum[bin] = static_cast<float>(std::clamp(own.mean(), 0.0, most));
                }
                valley = rises ? level : std::min(valley, level);
                band = is_lobe && band == reach ? next : band;
                reach = next;
            } else {
                const bool is_hidden = level > chance || is_claimed(cell, found);
                valley = is_hidden && valley * cell.size() * d_steady.size() > 1
                             ? std::min(fall * valley, std::max(0.0, level) + chance)
                             : 0;
            }
        }
    }

private:
    //! Its first and last rows hold the splatter of its keying, which is claimed apart.
    static span steady_rows(const outline& o)
    {
        constexpr index_t edge = 2;
        const span rows = o.core.rows;
        return rows.size() > 2 * edge + brief_rows ? span{ rows.first + edge, rows.end - edge }
                                                   : rows;
    }

    bool is_brief() const
    {
        return d_steady.size() <= brief_rows && !d_own.continues &&
               d_own.core.bins.size() > widest_carrier;
    }

    bool is_claimed(span cell, const excess& found) const
    {
        return found.weight < 0.25 * cell.size() * d_steady.size();
    }

    //! Those of some rows in which it is off.
    std::vector<index_t> off_rows(span rows) const
    {
        constexpr double off = 0.05; // of its level
        std::vector<index_t> found;
        for (index_t row = std::max(rows.first, d_plane.rows().first);
             row < std::min(rows.end, d_plane.rows().end); ++row) {
            const index_t place = row - d_own.margined.first;
            const double level =
                place >= 0 && place < d_own.envelope.size()
                    ? d_own.envelope[place]
                    : d_plane.excess_in({ { row, row + 1 }, d_own.core.bins }, d_own.level)
                              .mean() /
                          d_own.level;
            if (level < off) {
                found.push_back(row);
            }
        }
        return found;
    }

    //! Some rows before it, after it and within it, in which it is off.
    void find_off_rows()
    {
        constexpr index_t farthest = 7;
        constexpr std::size_t least_gaps = 3;
        // Noise alone takes some rows of a faint signal down to nothing.
        constexpr double plain = 8; // standard errors of a row
        const span rows = d_own.core.rows;
        const index_t reach = std::min(farthest, 2 + rows.size());
        const double error = excess{ 0, 1.0 * d_own.core.bins.size() }.error();
        for (const auto& [is_sought, some] :
             { std::pair(!d_own.continues, span{ rows.first - reach, rows.first - 1 }),
               std::pair(true, span{ rows.end + 1, rows.end + reach }),
               std::pair(d_own.level > plain * error, d_steady) }) {
            std::vector<index_t> found = is_sought ? off_rows(some) : std::vector<index_t>();
            d_is_keyed = found.size() >= least_gaps; // as the last of these finds
            if (!found.empty()) {
                d_off.push_back(std::move(found));
            }
        }
    }

    //! The widest gap, in bins, that may part two lobes of one signal.
    index_t widest_null() const
    {
        constexpr index_t of_brief = 96;
        constexpr index_t of_carrier = 24; // which a tone parts from its sidebands
        const index_t core = d_own.core.bins.size();
        return is_brief() ? of_brief : (core <= widest_carrier ? of_carrier : 1 + core / 16);
    }

    bool was_own(span cell, double level) const
    {
        constexpr double leeway = 2.5;
        return d_earlier != nullptr &&
               level <= leeway * d_earlier->spectrum.segment(cell.first, cell.size()).mean();
    }

    bool may_have_more(span cell, index_t gap) const
    {
        constexpr double faintest = 0.1; // product that is worth seeking
        constexpr double least_with_sidebands = 10;
        if (d_earlier != nullptr) {
            return d_earlier->reach.overlaps(cell);
        }
        return is_product(faintest) ||
               (gap <= widest_null() && (is_brief() || d_peak > least_with_sidebands));
    }

    //! Whether it is on from the core's start to its end, and off where the core is.
    bool keeps_time(span cell, double level) const
    {
        constexpr double share = 0.25; // of its mean level, between on and off
        const auto is_on = [&](span rows) {
            const float core =
                d_own.envelope.segment(rows.first - d_own.margined.first, rows.size()).mean();
            const excess there = d_plane.excess_in({ rows, cell }, level);
            return there.mean() > share * level * std::min(1.0F, core) - there.error();
        };
        const auto is_off = [&](const std::vector<index_t>& rows) {
            // What others have claimed there counts too. Their clicks are in only a few of the
            // rows.
            std::vector<float> levels;
            levels.reserve(rows.size());
            for (const index_t row : rows) {
                levels.push_back(d_plane.power(row).segment(cell.first, cell.size()).mean() -
                                 1);
            }
            return quantile(levels, 0.4) <
                   share * level + excess{ 0, 1.0 * cell.size() * rows.size() }.error();
        };
        if (d_is_keyed) {
            excess in_gaps;
            for (const index_t row : d_off.back()) {
                in_gaps += d_plane.excess_in({ { row, row + 1 }, cell }, level);
            }
            return in_gaps.mean() < share * level + in_gaps.error() && is_off(d_off.back());
        }
        // A short look is exact for a strong hump, and a long one sure for a faint one.
        for (const index_t count :
             { std::min(brief_rows, d_steady.size()), d_steady.size() / 6 }) {
            if (count >= brief_rows && !(is_on({ d_steady.first, d_steady.first + count }) &&
                                         is_on({ d_steady.end - count, d_steady.end }))) {
                return false;
            }
        }
        return std::ranges::all_of(d_off, is_off);
    }

    //! Whether a hump at this level, which keeps time with it, is its product. The more edges
    //! they have in common, the stronger that may be.
    bool is_product(double level) const
    {
        constexpr double most_harmonic = 0.2; // of the peak: clipping makes one of a ninth
        return !d_off.empty() &&
               level < d_peak * (d_is_keyed || is_brief() ? most_harmonic : product_depth);
    }

    //! Whether a like hump lies as far on the core's other side, as a sideband's twin does.
    bool has_twin(span cell, double level)
    {
        constexpr double most_sideband = 0.25; // of the peak
        constexpr double unlike = 3;
        const index_t twice_middle = d_own.core.bins.first + d_own.core.bins.end;
        const span own{ cell.first - 1, cell.end + 1 };
        const span other{ twice_middle - own.end, twice_middle - own.first };
        if (level > most_sideband * d_peak || std::min(own.first, other.first) < 0 ||
            std::max(own.end, other.end) > d_plane.bins()) {
            return false;
        }
        const double ratio = d_profile.over(other).mean() / d_profile.over(own).mean();
        return ratio * unlike > 1 && ratio < unlike;
    }

    //! Whether a rise lies where a lobe of the signal might. `valley` is the lowest level on
    //! the way to it, and `gap` the bins since the last that were the signal's.
    bool is_related(span cell, double level, double valley, index_t gap)
    {

        // How deep a valley one signal may have. Edges in common are evidence; with none in
        // view, neighbours look the same.
        const double depth = d_off.size() < 2 ? 1.0 / 30 : 1.0 / 300;
        constexpr index_t farthest_lobe = 16; // widths of the core
        const span core = d_own.core.bins;
        const index_t away = std::max(cell.first - core.end, core.first - cell.end);
        const bool is_near =
            gap <= widest_null() && (is_brief() || away < farthest_lobe * core.size());
        if (d_earlier != nullptr) {
            return d_earlier->band.overlaps(cell) && was_own(cell, level);
        }
        return is_near && (valley > depth * level || is_brief() || has_twin(cell, level));
    }

    const scan_plane& d_plane;
    patch& d_own;
    const patch* d_earlier;
    span d_steady;
    bin_profile d_profile;
    double d_peak = 0;
    std::vector<std::vector<index_t>> d_off;
    bool d_is_keyed = false;
};

} // namespace

patch with_skirts(const scan_plane& plane, const outline& core, const patch* earlier)
{
    const span rows = core.core.rows;
    patch own{ core,
               floats::Zero(plane.bins()),
               {},
               {},
               { std::max(plane.rows().first, rows.first - (core.continues ? 0 : 1)),
                 std::min(plane.rows().end, rows.end + 1) },
               {} };
    own.envelope = floats::NullaryExpr(own.margined.size(), [&](index_t i) {
        const index_t row = own.margined.first + i;
        const excess found = plane.excess_in({ { row, row + 1 }, core.core.bins }, core.level);
        return static_cast<float>(std::max(0.0, found.mean()) / core.level);
    });

    skirt_walk walk(plane, own, earlier);
    std::tie(own.band.first, own.reach.first) = walk(-1);
    std::tie(own.band.end, own.reach.end) = walk(1);
    return own;
}

} // namespace gr::kernelsense
