#include "scan/steady_signals.h"

#include "scan/plane.h"

#include <numeric>

namespace gr::kernelsense {
namespace {

constexpr double nepers_in_db = 0.2302585;
constexpr double beyond_chance = 5; // standard errors

//! The most by which colour stands above both its sides, so far away as a share of the band.
//! That takes in ripple of 3 dB each way in three turns, and a filter of half the band.
double most_colour(double distance)
{
    constexpr double curvature_db = 1500;
    constexpr double slope_db = 50;
    return nepers_in_db * std::min(curvature_db * distance * distance, slope_db * distance);
}

//! The logarithm of a spectrum, from which signals are cut one by one.
class log_spectrum
{
public:
    struct reading {
        double level;
        double variance;
    };

    explicit log_spectrum(const mean_spectrum& measured)
        : d_rows(measured.rows.cast<double>()),
          // The logarithm of a mean of n powers is low by 1 / 2n.
          d_logs(measured.power.cast<double>().log() + 0.25 / d_rows)
    {
        add_up();
    }

    index_t size() const { return d_logs.size(); }
    bool holds(span bins) const { return bins.first >= 0 && bins.end <= size(); }
    bool rolls_off_at(index_t bin) const
    {
        return std::min(bin, size() - bin) < roll_off_share * size();
    }
    reading over(span bins) const
    {
        const auto count = static_cast<double>(bins.size());
        return { (d_sums[bins.end] - d_sums[bins.first]) / count,
                 (d_variances[bins.end] - d_variances[bins.first]) / (count * count) };
    }
    mean_spectrum linear() const
    {
        return { (d_logs - 0.25 / d_rows).exp().cast<float>(), d_rows.cast<float>() };
    }

    //! Draws the floor under a signal and its skirts, from stretches of `side` bins beside
    //! them.
    void cut(span signal, index_t side)
    {
        const span below = foot({ signal.first - side, signal.first }, -side);
        const span above = foot({ signal.end, signal.end + side }, side);
        const auto level_of = [&](span own) {
            return holds(own) ? over(own).level : -std::numeric_limits<double>::infinity();
        };
        double low = level_of(below);
        double high = level_of(above);
        // The receiver's filter would drag the floor down.
        low = rolls_off_at(below.first) ? std::max(low, high) : low;
        high = rolls_off_at(above.end) ? std::max(low, high) : high;
        const index_t first = holds(below) ? below.end : 0;
        const index_t end = holds(above) ? above.first : size();
        const double rows = std::max(d_rows[std::max<index_t>(0, first - 1)],
                                     d_rows[std::min(size() - 1, end)]);
        for (index_t bin = first; bin < end; ++bin) {
            const double line =
                low + (high - low) * (bin - first + side / 2.0) / (end - first + side);
            if (d_logs[bin] > line - 3 / std::sqrt(d_rows[bin])) {
                d_logs[bin] = line;
                d_rows[bin] = rows;
            }
        }
        add_up();
    }

    //! Whether a hump is most of the band, and its skirts run on into the receiver's roll-off.
    bool is_passband(span hump, index_t side) const
    {
        return 2 * hump.size() > size() &&
               rolls_off_at(foot({ hump.first - side, hump.first }, -side).first) &&
               rolls_off_at(foot({ hump.end, hump.end + side }, side).end);
    }

private:
    //! Follows a skirt down, for as long as it falls faster than colour does.
    span foot(span at, index_t step) const
    {
        constexpr double colour_slope_db = 20; // across the band
        const double least_fall = nepers_in_db * colour_slope_db * std::abs(step) / size();
        for (span next{ at.first + step, at.end + step }; holds(next) && holds(at);
             at = std::exchange(next, { next.first + step, next.end + step })) {
            const reading here = over(at);
            const reading there = over(next);
            if (here.level - there.level < least_fall + std::sqrt(here.variance)) {
                break;
            }
        }
        return at;
    }

    void add_up()
    {
        d_sums.setZero(size() + 1);
        d_variances.setZero(size() + 1);
        const doubles variances = 1 / (worth_of_cell * d_rows);
        std::partial_sum(d_logs.begin(), d_logs.end(), d_sums.begin() + 1);
        std::partial_sum(variances.begin(), variances.end(), d_variances.begin() + 1);
    }

    doubles d_rows;
    doubles d_logs;
    doubles d_sums;
    doubles d_variances;
};

//! Whether much of a hump's fall is between half of `reach` and all of it. A resonance has long
//! skirts, and loses only a third of its height there.
bool is_compact(const log_spectrum& spectrum, index_t middle, index_t reach)
{
    constexpr double least_share = 0.45;
    constexpr double deviations = 2;
    constexpr index_t least_reach = 4; // bins: nothing smooth is so narrow
    if (reach < least_reach) {
        return true;
    }
    const index_t half = reach / 8;
    const auto around = [&](index_t bin) {
        bin = std::clamp(bin, half, spectrum.size() - half - 1);
        return spectrum.over({ bin - half, bin + half + 1 });
    };
    double top = around(middle).level;
    for (index_t bin = middle - reach / 2; bin <= middle + reach / 2; bin += half + 1) {
        top = std::max(top, around(bin).level);
    }
    double fall = 0;
    double height = 0;
    double variance = 0;
    for (const index_t sign : { -1, 1 }) {
        const auto shoulder = around(middle + sign * (reach / 2));
        const auto foot = around(middle + sign * (reach + half));
        const index_t beyond = middle + sign * 2 * reach;
        const auto margin = static_cast<index_t>(roll_off_share * spectrum.size());
        fall += shoulder.level - foot.level;
        variance += shoulder.variance + foot.variance;
        height +=
            top - std::min(foot.level,
                           around(std::clamp(beyond, margin, spectrum.size() - margin)).level);
    }
    return fall - deviations * std::sqrt(variance) > least_share * height;
}

void cut_humps(log_spectrum& spectrum)
{
    const double widest = (0.5 - roll_off_share) * spectrum.size();
    for (index_t reach = 2; reach < widest; reach += std::max<index_t>(1, reach / 4)) {
        const index_t side = std::max<index_t>(2, reach / 4);
        for (index_t middle = reach + side; middle + reach + side <= spectrum.size();
             middle += std::max<index_t>(1, reach / 8)) {
            const span hump{ middle - reach + 1, middle + reach };
            const auto top = spectrum.over({ middle - reach / 3, middle + reach / 3 + 1 });
            const auto stands_above = [&](span beside) {
                const auto foot = spectrum.over(beside);
                return top.level - foot.level >
                       most_colour(1.0 * reach / spectrum.size()) +
                           beyond_chance * std::sqrt(top.variance + foot.variance);
            };
            if (stands_above({ hump.first - side, hump.first }) &&
                stands_above({ hump.end, hump.end + side }) &&

                is_compact(spectrum, middle, reach) && !spectrum.is_passband(hump, side)) {
                spectrum.cut(hump, side);
            }
        }
    }
}

struct sharp_edge {
    index_t bin;
    double rise;
};

//! Steps over `side` bins that the slope around them does not account for.
std::vector<sharp_edge> sharp_edges(const log_spectrum& spectrum, index_t side)
{
    constexpr double least_step = 0.7 * nepers_in_db;
    const index_t gap = side / 3;
    const index_t apart = 2 * side + 2 * gap;
    const auto step_at = [&](index_t bin) {
        const auto after = spectrum.over({ bin + gap, bin + gap + side });
        const auto before = spectrum.over({ bin - gap - side, bin - gap });
        return log_spectrum::reading{ after.level - before.level,
                                      after.variance + before.variance };
    };
    std::vector<sharp_edge> edges;
    const index_t margin = apart + gap + side;
    for (index_t bin = margin; bin + margin <= spectrum.size(); ++bin) {
        const auto step = step_at(bin);
        const double sign = step.level > 0 ? 1 : -1;
        const double slope = std::max(
            { 0.0, sign * step_at(bin - apart).level, sign * step_at(bin + apart).level });
        const double own = sign * step.level - slope;
        if (own < std::max(slope, least_step + beyond_chance * std::sqrt(step.variance))) {
            continue;
        }
        if (edges.empty() || bin - edges.back().bin > apart || edges.back().rise * sign < 0) {
            edges.push_back({ bin, step.level });
        } else if (std::abs(step.level) > std::abs(edges.back().rise)) {
            edges.back() = { bin, step.level };
        }
    }
    return edges;
}

//! A signal lies between a rise and the next fall, or else runs off the end of the band.
void cut_plateaus(log_spectrum& spectrum, index_t side)
{
    const auto cut = [&](index_t first, index_t end) {
        // With both its edges out there, it is the receiver's passband.
        const bool is_passband = spectrum.rolls_off_at(first) && spectrum.rolls_off_at(end);
        if (!is_passband) {
            spectrum.cut({ first - side / 2, end + side / 2 }, side);
        }
    };
    std::optional<index_t> first = 0;
    for (const sharp_edge& edge : sharp_edges(spectrum, side)) {
        if (edge.rise > 0) {
            first = first.value_or(0) > 0 && !spectrum.rolls_off_at(*first) ? first : edge.bin;
        } else if (first) {
            cut(*std::exchange(first, std::nullopt), edge.bin);
        }
    }
    if (first) {
        cut(*first, spectrum.size());
    }
}

} // namespace

mean_spectrum without_steady_signals(const mean_spectrum& measured)
{
    log_spectrum spectrum(measured);
    cut_humps(spectrum);
    for (const index_t side : { 6, 15 }) { // bins: the wider finds fainter edges
        cut_plateaus(spectrum, side);
    }
    cut_humps(spectrum); // those that stood between others
    return spectrum.linear();
}

} // namespace gr::kernelsense
