#include "noise/lines.h"

#include "stats/laws.h"

namespace gr::kernelsense {
namespace {

constexpr index_t lobe = 3;         // slots from its peak, at which a line has fallen away
constexpr index_t surroundings = 8; // slots on each side

std::optional<spectral_line> line_at(const floats& slots, index_t peak, float limit)
{
    constexpr float most_skirt = 0.15F;  // of its height, from the lobe out
    constexpr float skirt_margin = 0.3F; // of the limit: a skirt that is lower is lost in noise
    const index_t size = slots.size();
    const float height = slots[peak];
    const auto at = [&](index_t offset) { return slots[wrap(peak + offset, size)]; };
    if (at(-1) > height || at(1) >= height) {
        return {};
    }
    Eigen::Array<float, 2 * (surroundings - lobe + 1), 1> beside;
    for (index_t k = lobe; k <= surroundings; ++k) {
        beside[2 * (k - lobe)] = at(-k);
        beside[2 * (k - lobe) + 1] = at(k);
    }
    // A quick test first, since a strong signal has thousands of peaks.
    if (height < limit * (beside.sum() - beside.maxCoeff()) / (2 * beside.size())) {
        return {};
    }
    const float around = std::max(1.0F, static_cast<float>(quantile(beside, 0.45)));
    const float by_chance = around * (1 + skirt_margin * (limit - 1));
    // Another line may stand in one slot of its skirt.
    const auto skirt = [&](index_t side) {
        return std::min(at(side * lobe), at(side * (lobe + 1)));
    };
    if (height < limit * around ||
        std::max(skirt(-1), skirt(1)) > by_chance + most_skirt * (height - around)) {
        return {};
    }

    spectral_line line{ { std::max<index_t>(0, peak - 1), std::min(size, peak + 2) }, peak };
    while (line.first > std::max<index_t>(0, peak - surroundings) &&
           slots[line.first] > by_chance) {
        --line.first;
    }
    while (line.end < std::min(size, peak + surroundings + 1) &&
           slots[line.end - 1] > by_chance) {
        ++line.end;
    }
    line.power =
        std::max(height - around, (slots.segment(line.first, line.size()) - around).sum());
    return line;
}

} // namespace

std::vector<spectral_line> find_lines(const floats& slots, double limit)
{
    std::vector<spectral_line> lines;
    for (index_t peak = 0; peak < slots.size(); ++peak) {
        if (slots[peak] <= static_cast<float>(limit)) {
            continue;
        }
        if (const auto line = line_at(slots, peak, static_cast<float>(limit))) {
            lines.push_back(*line);
        }
    }
    return lines;
}

double line_limit(index_t slots, double count, double chance)
{
    constexpr double least = 1.1; // a lower line is harmless
    return std::max(least, power_tail_point(count, chance / slots));
}

void mark_sidebands(std::vector<spectral_line>& lines, const footprint& transmitters)
{
    constexpr double widest_ratio = 5; // of their powers
    const index_t reach = transmitters.sideband_reach;
    const span& dc = transmitters.near_dc;
    const auto is_near = [&](const spectral_line& a, const spectral_line& b) {
        return std::abs(a.peak - b.peak) <= reach;
    };
    // Among all the weak lines of a receiver, three are often evenly spaced by chance.
    std::vector<spectral_line*> leading;
    for (spectral_line& line : lines) {
        if (reach > 0 && std::ranges::none_of(lines, [&](const spectral_line& other) {
                return is_near(line, other) && other.power > widest_ratio * line.power;
            })) {
            leading.push_back(&line);
        }
    }
    // Three in a row are evenly spaced. Where the carrier has vanished, four are symmetric.
    for (const std::size_t count : { 3, 4 }) {
        for (std::size_t i = 0; i + count <= leading.size(); ++i) {
            const spectral_line& first = *leading[i];
            const spectral_line& second = *leading[i + 1];
            const spectral_line& last = *leading[i + count - 1];
            if (is_near(first, second) && is_near(second, *leading[i + 2]) &&
                std::abs(first.peak + last.peak - second.peak - leading[i + count - 2]->peak) <=
                    1 &&
                (first.peak < dc.first || last.peak > dc.end)) {
                for (std::size_t k = i; k < i + count; ++k) {
                    leading[k]->role = line_role::signal;
                }
            }
        }
    }
}

} // namespace gr::kernelsense
