#include "scan/outline.h"

#include "scan/partners.h"

namespace gr::kernelsense {
namespace {

constexpr index_t profile_chunk = 16; // bins: a line of the cache
// An outline ends where the evidence against it has come to this, in nats. No one row or bin
// counts for more, so a strong neighbour cannot pay for the gap before it.
constexpr double decisive = 10;
constexpr double core_depth = 0.05; // of its level: weaker bins are skirts
constexpr double off_depth = 0.01;  // and weaker rows are off
constexpr double faintest = 0.05;   // level that is worth designing for

auto scorer(double level, double depth)
{
    return [ratio = likelihood_ratio(level, depth * level)](const excess& found) {
        return std::clamp(worth_of_cell * found.weight * ratio(found.mean()), -decisive,
                          decisive);
    };
}

struct growth {
    index_t places = 0;
    bool is_open = true;
};

//! How many places, from `from` on in a direction, add most evidence.
template <class Score>
growth grow(index_t from, index_t step, span within, Score score)
{
    growth best;
    double sum = 0; // since the best end so far
    for (index_t i = from; i >= within.first && i < within.end && best.is_open; i += step) {
        sum += score(i);
        if (sum > 0) {
            sum = 0;
            best.places = (i - from) * step + 1;
        }
        best.is_open = sum > -decisive;
    }
    return best;
}

//! Grows the run around the strongest of the `anchor`'s places. Tells whether its end is open.
template <class Score>
std::pair<span, bool> extent(span anchor, span within, Score measure)
{
    std::vector<double> known;
    for (index_t i = anchor.first; i < anchor.end; ++i) {
        known.push_back(measure(i));
    }
    const auto score = [&](index_t i) {
        return i >= anchor.first && i < anchor.end ? known[i - anchor.first] : measure(i);
    };
    const span run = best_run(anchor, score);
    const growth after = grow(run.end, 1, within, score);
    return { { run.first - grow(run.first - 1, -1, within, score).places,
               run.end + after.places },
             after.is_open };
}

void remeasure(const scan_plane& plane, outline& o)
{
    o.level = std::max(faintest, plane.excess_in(o.core, o.level).mean());
}

void fit_bins(const scan_plane& plane, outline& o)
{
    bin_profile profile(plane, o.core.rows, o.level);
    // The second round starts from a better level.
    for (int round = 0; round < 2; ++round) {
        o.core.bins = extent(o.core.bins, { 0, plane.bins() },
                             [&, of = scorer(o.level, core_depth)](index_t bin) {
                                 return of(profile[bin]);
                             })
                          .first;
        o.level = std::max(faintest, profile.over(o.core.bins).mean());
    }
}

//! A claim has a margin, which may be the signal. So a row is on if it passes the claims, but
//! off only if it is low without them.
auto row_scorer(const scan_plane& plane, const outline& o)
{
    return [&plane, bins = o.core.bins, level = o.level,
            of = scorer(o.level, off_depth)](index_t row) {
        const double score = of(plane.excess_in({ { row, row + 1 }, bins }, level));
        if (score > 0 || !plane.is_claimed(row) || plane.is_spoiled(row)) {
            return score;
        }
        constexpr double undecided = -0.01;
        const double raw = (plane.power(row).segment(bins.first, bins.size()) - 1).sum();
        return std::min(undecided, of({ raw, static_cast<double>(bins.size()) }));
    };
}

} // namespace

bin_profile::bin_profile(const scan_plane& plane, span rows, double level)
    : d_plane(plane), d_rows(rows), d_level(level), d_sums(plane.bins()),
      d_weights(plane.bins()), d_is_measured(plane.bins() / profile_chunk)
{
}

excess bin_profile::operator[](index_t bin)
{
    if (const index_t chunk = bin / profile_chunk; !d_is_measured[chunk]) {
        const index_t first = chunk * profile_chunk;
        d_plane.excess_by_bin({ d_rows, { first, first + profile_chunk } }, d_level,
                              &d_sums[first], &d_weights[first]);
        d_is_measured[chunk] = true;
    }
    return { d_sums[bin], d_weights[bin] };
}

excess bin_profile::over(span bins)
{
    excess all;
    for (index_t bin = bins.first; bin < bins.end; ++bin) {
        all += (*this)[bin];
    }
    return all;
}

std::optional<outline> outline_from(const scan_plane& plane, channeliser& channels,
                                    const seed& start)
{
    constexpr int most_rounds = 4;
    outline o{ start.area, start.level };
    remeasure(plane, o);
    for (int round = 0; round < most_rounds; ++round) {
        const span before = o.core.rows;
        fit_bins(plane, o);
        std::tie(o.core.rows, o.is_open) = extent(before, plane.rows(), row_scorer(plane, o));
        remeasure(plane, o);
        if (round > 0 && o.core.rows.first == before.first && o.core.rows.end == before.end) {
            break;
        }
    }
    if (o.level <= faintest) {
        return {};
    }
    for (int round = 0; round < most_rounds; ++round) {
        const span wider = with_partners(plane, channels, o.core);
        if (wider.size() == o.core.bins.size()) {
            break;
        }
        o.core.bins = wider;
        o.has_partners = true;
        remeasure(plane, o);
        std::tie(o.core.rows, o.is_open) =
            extent(o.core.rows, plane.rows(), row_scorer(plane, o));
        remeasure(plane, o);
    }
    return o;
}

outline continuation_of(const scan_plane& plane, const outline& earlier)
{
    constexpr double ample = 200; // nats: with less evidence, the earlier band and level stand
    constexpr index_t least_rows = 8;  // fewer may be only the splatter of its end
    constexpr double most_growth = 30; // of its level: more is another signal, on top of it
    outline o = earlier;
    o.continues = true;
    const index_t first = std::max(earlier.core.rows.end, plane.rows().first);
    const growth more = grow(first, 1, plane.rows(), row_scorer(plane, o));
    o.core.rows = { first, first + more.places };
    o.is_open = more.is_open && first == earlier.core.rows.end;
    if (more.places >= least_rows && !o.has_partners) {
        const excess found = plane.excess_in(o.core, o.level);
        if (found.weight * likelihood_ratio(o.level)(found.mean()) > ample) {
            outline refitted = o;
            fit_bins(plane, refitted);
            o = refitted.level < most_growth * o.level ? refitted : o;
        }
    }
    return o;
}

} // namespace gr::kernelsense
