#include "scan/tracks.h"

namespace gr::kernelsense {
namespace {

constexpr double edge_blur = 1.5; // rows, within which two edges may be one
constexpr double least_band = 2;  // bins: finer differences may be noise

double ratio_of(double a, double b) { return std::max(a, b) / std::min(a, b); }

//! Or less than nothing, by as much as they overlap.
double gap_between(const occupancy& a, const occupancy& b)
{
    return std::max(a.low, b.low) - std::min(a.high, b.high);
}

//! Whether a brief burst is a piece of another that its outline missed: a part of its ragged
//! spectrum, or a click or a harmonic of its keying. Either is there at just the same instant.
bool is_splinter(const burst& part, const burst& whole)
{

    constexpr double brief = 4;           // rows
    constexpr double instant = 0.5;       // likewise
    constexpr double most_click = 0.03;   // of the energy
    constexpr double most_harmonic = 0.1; // of the power
    const double length = std::max(part.end - part.start, whole.end - whole.start);
    const double shared = std::min(whole.end, part.end) - std::max(whole.start, part.start);
    const bool overlaps = part.band.low < whole.band.high && whole.band.low < part.band.high;
    const auto is_at = [&](double edge) {
        return part.start > edge - instant && part.end < edge + instant;
    };
    const bool is_within = part.start > whole.start - instant && part.end < whole.end + instant;
    return part.energy < whole.energy &&
           ((whole.is_keyed() && whole.pulses > 1 && is_within &&
             part.end - part.start < brief && part.is_tone() &&
             part.power() < most_harmonic * whole.power()) ||
            (length < brief && overlaps && 2 * shared > part.end - part.start) ||
            (length < brief && 2 * shared > length &&
             (length < edge_blur || part.power() < most_harmonic * whole.power())) ||
            (part.energy < most_click * whole.energy &&
             (is_at(whole.start) || is_at(whole.end))));
}

//! Whether a burst is only what strays from the band of another while that is on: a swing of
//! its frequency, skirts that come and go, or a sidelobe.
bool is_stray(const burst& part, const burst& whole)
{
    constexpr double most_gain = 3; // of its power, as it is measured
    constexpr double near = 0.25;   // of the band
    constexpr double skirt_depth = 1e-3;
    constexpr double most_spread = 3; // of skirts, over the band
    constexpr double sidelobe_depth = 0.05;
    constexpr double most_blur = 4; // rows, within which a faint edge is placed
    const double faint_blur = std::min(most_blur, near * (whole.end - whole.start));
    if (part.start < whole.start - faint_blur || part.end > whole.end + faint_blur) {
        return false;
    }
    const double apart = gap_between(part.band, whole.band);
    const bool is_swing =
        part.start > whole.start && part.end < whole.end && part.is_tone() &&
        part.band.equivalent_width < whole.band.width() && part.on < near * whole.on &&
        part.power() < most_gain * whole.power() && apart < near * whole.band.width() &&
        (apart > -part.band.width() || part.power() * most_gain > whole.power());
    const bool is_skirt = part.power() < skirt_depth * whole.power() &&
                          -2 * apart > whole.band.width() &&
                          part.band.width() < most_spread * whole.band.width();
    // Edges at the start of the stream are no evidence.
    const bool is_sidelobe =
        whole.start > edge_blur && std::abs(part.start - whole.start) < faint_blur &&
        part.power() < sidelobe_depth * whole.power() && apart < whole.band.width() &&
        2 * part.band.width() < whole.band.width();
    return is_swing || is_skirt || is_sidelobe;
}

//! Whether a carrier has hopped or swept: one burst ends as the next begins, at the same power.
bool hands_over(const burst& earlier, const burst& next)
{
    constexpr double most_step = 3;     // in power
    constexpr double most_hop = 12;     // widths of a tone
    constexpr double most_shared = 0.4; // of a sweep's time in one band, with that in the next
    constexpr double widest_sweep = 32; // bins: a quicker one is outlined whole
    constexpr double most_skipped = 5;  // bins, which the 99% of two pieces leave between them
    const double apart = gap_between(earlier.band, next.band);
    const double gap = next.start - earlier.end;
    const double tone =
        std::max(earlier.band.equivalent_width, next.band.equivalent_width) + least_band;
    const bool hops =
        gap > -edge_blur && earlier.is_keyed() && next.is_keyed() && apart < most_hop * tone;
    const bool sweeps = tone < widest_sweep &&
                        std::abs(apart) < std::min(most_skipped, tone / 2) &&
                        -gap < edge_blur + most_shared * std::min(earlier.on, next.on);
    return (hops || sweeps) && gap < edge_blur && next.end > earlier.end &&
           ratio_of(earlier.power(), next.power()) < most_step;
}

} // namespace

track::track(const burst& first)
    : d_whole(first), d_latest(first),
      d_shares{ { first.band.low, first.band.high, first.band.body_low, first.band.body_high,
                  first.energy } }
{
}

bool track::has_as_part(const burst& other) const
{
    return is_splinter(other, d_whole) || is_splinter(other, d_latest) ||
           is_stray(other, d_whole);
}

double track::affinity(const burst& next, patience_limits limits) const
{
    constexpr double most_fade = 30;      // as a ratio of powers
    constexpr double most_widening = 4;   // likewise
    constexpr double least_overlap = 0.5; // of the narrower band
    const occupancy& own = d_whole.band;
    const occupancy& other = next.band;
    const double gap = std::max(next.start - d_whole.end, d_whole.start - next.end);
    const double patience = std::max(d_whole.patience(limits), next.patience(limits));
    const double fade = std::min(ratio_of(next.power(), d_whole.power()),
                                 ratio_of(next.power(), d_latest.power()));
    const double apart = gap_between(own, other);
    const double overlap =
        (least_band - apart) / (std::min(own.width(), other.width()) + least_band);
    const double widening =
        ratio_of(own.equivalent_width + least_band, other.equivalent_width + least_band);
    if (is_splinter(d_whole, next) || has_as_part(next)) {
        return 3;
    }
    if (gap > patience || fade > most_fade) {
        return 0;
    }
    if (overlap > least_overlap && widening < most_widening) {
        return 1 + 1 / (1 + std::abs(own.body_low + own.body_high - other.body_low -
                                     other.body_high));
    }
    return hands_over(d_latest, next) ? 1 / (2 + std::max(0.0, apart)) : 0;
}

void track::add(const track& later)
{
    constexpr std::size_t most_shares = 32;
    constexpr double negligible = 0.03; // of the energy
    if (later.d_whole.energy < negligible * d_whole.energy && !later.announced &&
        has_as_part(later.d_whole)) {
        return; // so that it does not lead the track astray
    }
    d_whole.add(later.d_whole);
    d_latest = later.d_whole.end < d_whole.end ? d_latest : later.d_latest;
    announced = announced ? announced : later.announced;
    d_shares.insert(d_shares.end(), later.d_shares.begin(), later.d_shares.end());
    while (d_shares.size() > most_shares) {
        const share last = d_shares.back();
        d_shares.pop_back();
        const auto difference = [&](const share& s) {
            return std::abs(s.low - last.low) + std::abs(s.high - last.high);
        };
        share& like = *std::ranges::min_element(d_shares, [&](const share& a, const share& b) {
            return difference(a) < difference(b);
        });
        const double weight = last.energy / (like.energy += last.energy);
        for (const auto side :
             { &share::low, &share::high, &share::body_low, &share::body_high }) {
            like.*side += weight * (last.*side - like.*side);
        }
    }
    measure_band();
}

//! Each burst's band already holds its 99%. The whole's lies between the outermost of them,
//! but for those with so little of the energy that they may be only splatter or noise.
void track::measure_band()
{
    constexpr double outlying = 0.1; // of the energy, on each side
    const auto edge = [&](double share::* side, double sign) {
        std::ranges::sort(d_shares, [&](const share& a, const share& b) {
            return sign * (a.*side) < sign * (b.*side);
        });
        double passed = 0;
        return (*std::find_if(d_shares.begin(), d_shares.end() - 1,
                              [&](const share& s) {
                                  return (passed += s.energy) > outlying * d_whole.energy;
                              })).*
               side;
    };
    d_whole.band.low = edge(&share::low, 1);
    d_whole.band.high = edge(&share::high, -1);
    d_whole.band.body_low = edge(&share::body_low, 1);
    d_whole.band.body_high = edge(&share::body_high, -1);
}

void track_list::add(std::vector<burst> bursts)
{
    std::ranges::stable_sort(bursts,
                             [](const burst& a, const burst& b) { return a.start < b.start; });
    for (const burst& next : bursts) {
        track* best = nullptr;
        double highest = 0;
        for (track& t : d_tracks) {
            if (const double own = t.affinity(next, d_limits); own > highest) {
                highest = own;
                best = &t;
            }
        }
        if (best != nullptr) {
            best->add(track(next));
        } else {
            d_tracks.emplace_back(next);
        }
    }
    if (!bursts.empty()) {
        join_tracks();
    }
}

//! Two tracks may prove to be one only as they grow, as when a sweep has covered its band.
void track_list::join_tracks()
{
    d_tracks.sort(
        [](const track& a, const track& b) { return a.whole().start < b.whole().start; });
    for (auto first = d_tracks.begin(); first != d_tracks.end(); ++first) {
        for (auto later = std::next(first); later != d_tracks.end();) {
            // Each that was announced must be seen to end.
            const bool are_one = !(first->announced && later->announced) &&
                                 (first->affinity(later->whole(), d_limits) > 0 ||
                                  is_stray(first->whole(), later->whole()));
            if (are_one) {
                first->add(*later);
            }
            later = are_one ? d_tracks.erase(later) : std::next(later);
        }
    }
}

std::vector<track> track_list::take_ended(double searched)
{
    constexpr double wait = 2; // times its patience, since what follows takes time to be found
    std::vector<track> ended;
    d_tracks.remove_if([&](const track& t) {
        const bool has_ended =
            t.whole().end + wait * t.whole().patience(d_limits) + edge_blur < searched;
        if (has_ended) {
            ended.push_back(t);
        }
        return has_ended;
    });
    return ended;
}

} // namespace gr::kernelsense
