#include "scan/search.h"

#include "scan/claims.h"

namespace gr::kernelsense {

plane_search::plane_search(scan_plane& plane, box_ladder& ladder, index_t floor_patience,
                           patience_limits limits)
    : d_plane(plane), d_ladder(ladder), d_floor(floor_patience), d_channels(plane, d_floor),
      d_measure(plane, d_floor, d_channels, limits)
{
}

//! A receiver's offset wanders, and flickers. That is narrow, and weaker than its noise.
bool plane_search::is_receivers_own(const burst& b) const
{
    constexpr double widest = 4; // bins
    const double dc = d_plane.dc_bin() + 0.5;
    return b.band.body_low < dc + 0.5 && b.band.body_high > dc - 0.5 &&
           b.band.equivalent_width < widest && b.power() < d_plane.bins();
}

std::optional<outline> plane_search::intruder_in(const patch& signal)
{
    constexpr double most_peak = 30; // of a core's level
    const span bins = signal.core.bins;
    index_t peak = 0;
    const double level = signal.spectrum.segment(bins.first, bins.size()).maxCoeff(&peak);
    if (signal.core.rows.end <= d_searched || signal.has_partners ||
        level < most_peak * signal.level) {
        return std::nullopt;
    }
    const seed line{ { signal.core.rows, { bins.first + peak, bins.first + peak + 1 } },
                     level };
    return outline_from(d_plane, d_channels, line);
}

void plane_search::take(const outline& found, const open_signal* earlier)
{
    constexpr int most_intruders = 8;
    d_cancel_image(d_plane, d_floor, found);
    const patch* before = earlier != nullptr ? &earlier->latest : nullptr;
    patch own = with_skirts(d_plane, found, before);
    // It may reach into rows that have not been searched, where a denser signal lies on it.
    for (int i = 0; i < most_intruders; ++i) {
        const std::optional<outline> intruder = intruder_in(own);
        if (!intruder) {
            break;
        }
        d_cancel_image(d_plane, d_floor, *intruder);
        measure_and_claim(with_skirts(d_plane, *intruder, nullptr), nullptr);
        own = with_skirts(d_plane, found, before);
    }
    measure_and_claim(std::move(own), earlier);
}

void plane_search::measure_and_claim(patch own, const open_signal* earlier)
{
    constexpr int remeasured_every = 8; // searches, so that a drift is followed
    const int age = earlier != nullptr ? earlier->age + 1 : 0;
    const bool is_known = age > 1 && age % remeasured_every != 0;
    const std::vector<burst> bursts = d_measure(own, is_known ? &earlier->band : nullptr);

    std::ranges::copy_if(bursts, std::back_inserter(d_found),
                         [&](const burst& b) { return !is_receivers_own(b); });
    claim(d_plane, d_floor, own);
    d_taken.push_back(own.core);
    if (earlier == nullptr) {
        d_ladder.revisit(own.margined);
    }
    if (own.is_open) {
        const bool is_unbroken = bursts.size() == 1 && bursts[0].pulses == 1;
        d_open.push_back({ std::move(own), bursts.back().band, is_unbroken ? age : 0 });
    }
}

//! A signal that goes on is followed before any seed, but for those far denser than it.
void plane_search::follow_open(double down_to)
{
    for (; !d_waiting.empty() && d_waiting.back().latest.level >= down_to;
         d_waiting.pop_back()) {
        const open_signal& earlier = d_waiting.back();
        const outline next = continuation_of(d_plane, earlier.latest);
        if (next.core.rows.size() > 0) {
            take(next, &earlier);
        } else if (next.is_open) {
            d_open.push_back(earlier);
        }
        if (!next.is_open) { // the ladder took it to be on still
            d_ladder.revisit({ next.core.rows.end, d_searched });
        }
    }
}

void plane_search::take_seeds(const std::vector<seed>& seeds)
{
    d_taken.clear();
    for (const seed& s : seeds) {
        follow_open(s.merit() - 1);
        // One that has lost much to a claim must wait its turn again. So must its rivals, all
        // of which touch its middle block.
        const index_t middle = (s.area.rows.first + s.area.rows.end - 1) / 2;
        d_ladder.revisit(s.area.rows.size() > scan_plane::block_rows
                             ? span{ middle, middle + 1 }
                             : s.area.rows);
        const auto overlaps = [&](const box& b) {
            return b.rows.overlaps(s.area.rows) && b.bins.overlaps(s.area.bins);
        };
        if (std::ranges::none_of(d_taken, overlaps)) {
            if (const auto left = box_ladder::retest(d_plane, s);
                left && 2 * left->level > s.level) {
                if (const auto found = outline_from(d_plane, d_channels, *left)) {
                    take(*found, nullptr);
                } else {
                    claim(d_plane, *left);
                    d_ladder.revisit(s.area.rows);
                }
            }
        }
    }
    follow_open(0);
}

std::vector<burst> plane_search::advance(bool is_last)
{
    constexpr int most_rounds = 12; // each finds what the last one's claims have laid bare
    const span added{ d_whitened, d_plane.rows().end };
    const span fresh{ d_searched, is_last ? added.end : added.end - scan_plane::block_rows };
    d_whitened = added.end;
    d_searched = fresh.end;
    d_plane.remove_dc(added);
    if (const std::optional<scan_floor::lifting> lifted = d_floor.whiten(d_plane, added)) {
        const occupancy band = occupancy_of(d_floor.power(), 0, 1);
        const auto end = static_cast<double>(lifted->row);
        burst& b = d_found.emplace_back(
            one_pulse(0, end, (1 / lifted->gain - 1) * band.width() * end, false));
        b.band = band;
        b.looks = { band.centre(), band.body_width(), end * band.width() };
    }
    d_ladder.allow_for(d_floor.unevenness());

    d_waiting = std::exchange(d_open, {});
    std::ranges::stable_sort(d_waiting, [](const open_signal& a, const open_signal& b) {
        return a.latest.level < b.latest.level;
    });
    floats foreseen = floats::Ones(d_plane.bins());
    for (const open_signal& open : d_waiting) {
        add_ceiling(open.latest, foreseen);
    }
    d_ladder.revisit(fresh);
    for (int round = 0; round < most_rounds && d_ladder.has_work(); ++round) {
        take_seeds(
            d_ladder.search(d_plane, fresh.end, is_last,
                            round == 0 && !d_waiting.empty() ? foreseen.data() : nullptr));
    }
    d_floor.update(d_plane, fresh);
    return std::exchange(d_found, {});
}

} // namespace gr::kernelsense
