#include "scan/tracks.h"

namespace gr::kernelsense {
namespace {

constexpr double edge_blur = 1.5; // rows, within which two edges may be one
constexpr double least_band = 2;  // bins: finer differences may be noise

double ratio_of(double a, double b) { return std::max(a, b) / std::min(a, b); }

//! Whether a brief burst is a piece of another that its outline missed: a part of its ragged
//! spectrum, or a click or a harmonic of its keying. Either is there at just the same instant.
bool is_splinter(const burst& part, const burst& whole)
{

    constexpr double brief = 4;         // rows
    constexpr double instant = 0.5;     // likewise
    constexpr double most_click = 0.03; // of the energy
    const double length = std::max(part.end - part.start, whole.end - whole.start);
    const double shared = std::min(whole.end, part.end) - std::max(whole.start, part.start);
    const bool overlaps = part.band.low < whole.band.high && whole.band.low < part.band.high;
    const auto is_at = [&](double edge) {
        return part.start > edge - instant && part.end < edge + instant;
    };
    const bool is_within = part.start > whole.start - instant && part.end < whole.end + instant;
    return part.energy < whole.energy &&
           ((whole.is_keyed() && whole.pulses > 1 && is_within &&
             part.end - part.start < brief && part.power() < whole.power()) ||
            (length < brief && 2 * shared > (overlaps ? part.end - part.start : length)) ||
            (part.energy < most_click * whole.energy &&
             (is_at(whole.start) || is_at(whole.end))));
}

} // namespace

track::track(const burst& first)
    : d_whole(first),
      d_latest(first), d_shares{ { first.band.low, first.band.high, first.energy } }
{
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
    const double apart =
        std::max(own.low - other.high, other.low - own.high); // or less overlap
    const double overlap =
        (least_band - apart) / (std::min(own.width(), other.width()) + least_band);
    const double widening =
        ratio_of(own.equivalent_width + least_band, other.equivalent_width + least_band);
    if (is_splinter(d_whole, next) || is_splinter(next, d_whole) ||
        is_splinter(next, d_latest)) {
        return 3;
    }
    if (gap > patience || fade > most_fade) {
        return 0;
    }
    if (overlap > least_overlap && widening < most_widening) {
        return 1 + 1 / (1 + std::abs(own.body_low + own.body_high - other.body_low -
                                     other.body_high));
    }
    // A carrier that hops or sweeps: one tone ends as the next begins, at the same power.
    constexpr double most_step = 3; // in power
    constexpr double most_hop = 12; // widths of a tone
    const double tone =
        std::max(d_latest.band.equivalent_width, other.equivalent_width) + least_band;
    const bool hands_over = std::abs(next.start - d_whole.end) < edge_blur &&
                            next.end > d_whole.end && fade < most_step && next.is_keyed() &&
                            d_latest.is_keyed() && apart < most_hop * tone;
    return hands_over ? 1 / (2 + std::max(0.0, apart)) : 0;
}

void track::add(const burst& next)
{
    constexpr std::size_t most_shares = 32;
    d_whole.add(next);
    d_latest = next;
    d_shares.push_back({ next.band.low, next.band.high, next.energy });
    if (d_shares.size() > most_shares) {
        const share last = d_shares.back();
        d_shares.pop_back();
        const auto difference = [&](const share& s) {
            return std::abs(s.low - last.low) + std::abs(s.high - last.high);
        };
        share& like = *std::min_element(
            d_shares.begin(), d_shares.end(),
            [&](const share& a, const share& b) { return difference(a) < difference(b); });
        const double weight = last.energy / (like.energy += last.energy);
        like.low += weight * (last.low - like.low);
        like.high += weight * (last.high - like.high);
    }
    measure_band();
}

//! Each burst's band already holds its 99%. The whole's lies between the outermost of them,
//! but for those with so little of the energy that they may be only splatter or noise.
void track::measure_band()
{
    constexpr double outlying = 0.1; // of the energy, on each side
    const auto edge = [&](double share::*side, double sign) {
        std::sort(d_shares.begin(), d_shares.end(), [&](const share& a, const share& b) {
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
}

void track_list::add(std::vector<burst> bursts)
{
    std::stable_sort(bursts.begin(), bursts.end(),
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
            best->add(next);
        } else {
            d_tracks.emplace_back(next);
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
