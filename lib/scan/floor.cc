#include "scan/floor.h"

#include "dsp/smoothing.h"
#include "simd/simd.h"

namespace gr::kernelsense {
namespace {

constexpr index_t learning_rows = 256;
constexpr float memory_rows = 4096;
constexpr index_t smoothing_reach = 12; // bins: so few that colour is straight across them
constexpr float deepest_floor = 1e-11F; // of the highest bin: rounding error lies below

//! Which of a part's rows hold only noise. `levels` are means of so many cells.
std::vector<index_t> quiet_rows(const floats& levels, double cells)
{
    constexpr double lowest_share = 0.04;
    constexpr double its_deviations = 1.55; // under the mean, for a skewed law such as this
    constexpr double loud = 3.7;            // deviations
    constexpr index_t reach = 4;            // rows, over which a faint burst shows
    const double error = 1 / std::sqrt(worth_of_cell * cells);
    const doubles around = running_mean(levels.cast<double>(), reach);
    double level = quantile(levels, lowest_share) / (1 - its_deviations * error);
    std::vector<index_t> quiet;
    for (int round = 0; round < 3; ++round) {
        std::vector<index_t> low;
        quiet.clear();
        for (index_t row = 0; row < levels.size(); ++row) {
            if (levels[row] <= level * (1 + loud * error)) {
                low.push_back(row);
                if (around[row] <= level * (1 + loud * error / std::sqrt(2 * reach))) {
                    quiet.push_back(row);
                }
            }
        }
        // Between frequent bursts, no stretch is quiet throughout.
        quiet = 4 * quiet.size() < low.size() ? low : quiet;
        level = levels(quiet).mean();
    }
    return quiet;
}

//! The floor in the latest rows, or nothing if they are silent.
std::optional<mean_spectrum> learned_from(const scan_plane& plane)
{
    constexpr index_t part_bins = 16;
    const index_t bins = plane.bins();
    const span all = plane.rows();
    matrix<float> powers(learning_rows, bins);
    matrix<float> levels(learning_rows, bins / part_bins);
    index_t count = 0;
    const auto has_sound = [&](index_t row) {
        return row >= all.first && row < all.end && plane.frame(2 * row)[bins / 4] != 0.0F;
    };
    // A row beside silence, or at an end of the stream, is partly empty.
    for (const index_t margin : { 2, 0 }) {
        for (index_t row = all.end - 1; row >= all.first && count < learning_rows; --row) {
            if (has_sound(row - margin / 2) && has_sound(row) && has_sound(row + margin)) {
                plane.measure(row, &powers(count, 0));
                levels.row(count) = group_means(powers.row(count), levels.cols());
                ++count;
            }
        }
        if (count > 0) {
            break;
        }
    }
    if (count == 0) {
        return {};
    }
    mean_spectrum quiet{ floats::Zero(bins), floats(bins) };
    for (index_t part = 0; part < levels.cols(); ++part) {
        const std::vector<index_t> rows = quiet_rows(levels.col(part).head(count), part_bins);
        auto own = quiet.power.segment<part_bins>(part * part_bins);
        for (const index_t row : rows) {
            own += powers.row(row).segment<part_bins>(part * part_bins).array() / rows.size();
        }
        quiet.rows.segment<part_bins>(part * part_bins) = rows.size();
    }
    quiet.power = quiet.power.max(deepest_floor * quiet.power.maxCoeff() + least_float);
    return without_steady_signals(quiet);
}

} // namespace

void scan_floor::smooth()
{
    constexpr double caution = 3; // standard errors by which the floor is raised
    const index_t bins = d_mean.power.size();
    const doubles means = running_mean(d_mean.power.cast<double>(), smoothing_reach);
    const doubles variances =
        running_mean(1 / (worth_of_cell * d_mean.rows.cast<double>()), smoothing_reach);
    doubles held = means;
    // A filter's edge may be sharper than the smoothing. Around it, the level inside is held.
    constexpr index_t close_reach = 2;
    constexpr double least_bend = 0.03;
    const doubles bends =
        (running_mean(d_mean.power.cast<double>(), close_reach) / means - 1).abs() -
        (caution + 1) * (variances / (2 * close_reach + 1)).sqrt();
    const doubles sharpest = running_max(bends, smoothing_reach);
    for (index_t i = 0; i < roll_off_share * bins + 2 * smoothing_reach; ++i) {
        for (const auto& [bin, inside] :
             { std::pair(i, i + smoothing_reach),
               std::pair(bins - 1 - i, bins - 1 - i - smoothing_reach) }) {
            held[bin] =
                sharpest[bin] > least_bend ? std::max(means[bin], means[inside]) : means[bin];
        }
    }
    d_floor = (held * (1 + caution * (variances / (2 * smoothing_reach + 1)).sqrt()))
                  .cast<float>()
                  .max(least_float);
    // A stop band has lobes, which would pass for signals.
    constexpr float deepest_stop_band = 0.01F; // of the usual floor
    const auto least = static_cast<float>(deepest_stop_band * quantile(d_floor, 0.5));
    const auto edge = static_cast<index_t>(roll_off_share * bins);
    d_floor.head(edge) = d_floor.head(edge).max(least);
    d_floor.tail(edge) = d_floor.tail(edge).max(least);
    d_inverse = d_floor.inverse();
}

void scan_floor::relearn(const scan_plane& plane)
{
    constexpr float least_seen = 64;   // rows
    constexpr float most_drift = 2;    // a greater rise is a signal, for as long as it lasts
    constexpr double whole_band = 0.8; // unless it hides this much, as a change of gain does
    if (!is_known() || (d_seen < least_seen).any()) {
        const std::optional<mean_spectrum> fresh = learned_from(plane);
        if (!fresh) {
            return;
        }
        if (!is_known() || (d_seen < least_seen).cast<double>().mean() > whole_band) {
            d_mean = *fresh;
        } else {
            d_mean.power = (d_seen < least_seen && fresh->power < most_drift * d_mean.power)
                               .select(fresh->power, d_mean.power);
        }
        smooth();
    }
    d_seen.setZero(plane.bins());
    d_checked_at = plane.rows().end;
}

floats scan_floor::levels_of(const scan_plane& plane, span rows) const
{
    constexpr index_t parts = 16;
    constexpr index_t inner = 12; // of them, clear of the roll-off
    constexpr double loud = 4.5;  // deviations above the lower quartile
    const floats usual = group_means(d_mean.power, parts).segment<inner>((parts - inner) / 2);
    const auto limit =
        static_cast<float>(1 + loud / std::sqrt(worth_of_cell * plane.bins() / parts));
    const index_t width = plane.bins() / parts;
    return floats::NullaryExpr(rows.size(), [&](index_t i) {
        Eigen::Array<float, inner, 1> ratios;
        simd::row_means(
            rows_view<float>(plane.power(rows.first + i).data() + (parts - inner) / 2 * width,
                             inner, width),
            ratios.data());
        ratios /= usual;
        const auto quiet = ratios <= limit * simd::ranked(ratios.data(), inner, inner / 5);
        return quiet.select(ratios, 0).sum() / quiet.count();
    });
}

std::optional<scan_floor::lifting> scan_floor::whiten(scan_plane& plane, span rows)
{
    constexpr index_t reach = 12;           // rows: a shorter change of level is a burst
    constexpr float most_rise = 1.41F;      // and so is one of more than 1.5 dB
    constexpr double most_unevenness = 0.2; // more is traffic
    constexpr float least_gain = 0.25F;     // no receiver drifts so far
    if (!is_known() || rows.end - d_checked_at > d_patience) {
        relearn(plane);
    }
    if (!is_known()) {
        return {};
    }
    std::optional<lifting> lifted;
    const floats levels = levels_of(plane, rows);
    std::vector<float> gains;
    std::vector<float> departures;
    std::vector<float> near;
    float gain = 1;
    for (index_t i = 0; i < rows.size(); ++i) {
        const index_t first = std::max<index_t>(0, std::min(i - reach, rows.size() - reach));
        const index_t end = std::min(rows.size(), std::max(i + reach + 1, reach));
        near.clear();
        std::copy_if(levels.begin() + first, levels.begin() + end, std::back_inserter(near),
                     [](float level) { return level > 0; });
        if (static_cast<index_t>(near.size()) > reach / 2 && levels[i] > 0) {
            const float usual = simd::ranked(near.data(), near.size(), near.size() / 2);
            if (usual < most_rise) {
                gains.push_back(gain = usual);
                if (gain < least_gain && !d_has_lifted && rows.end <= d_patience) {
                    lifted = lifted.value_or(lifting{ rows.first + i, gain });
                    lifted->gain = std::min(lifted->gain, gain);
                }
                departures.push_back(std::abs(std::log(levels[i] / gain)));
            }
        }
        plane.whiten(rows.first + i, d_inverse, gain);
    }
    d_gain = 2 * static_cast<index_t>(gains.size()) > rows.size() ? quantile(gains, 0.5) : 1;
    if (static_cast<index_t>(departures.size()) >= scan_plane::block_rows) {
        constexpr double median_departure = 0.6745; // of a normal law
        const double spread = quantile(departures, 0.5) / median_departure;
        // Twice the variance of steady noise, since the spread is itself uncertain.
        const double steady = 2 / (worth_of_cell * 0.75 * plane.bins());
        d_unevenness =
            std::min(most_unevenness, std::sqrt(std::max(0.0, spread * spread - steady)));
    }
    d_has_lifted = d_has_lifted || lifted;
    return lifted;
}

void scan_floor::update(const scan_plane& plane, span rows)
{
    if (!is_known()) {
        return;
    }
    const index_t bins = plane.bins();
    floats sums = floats::Zero(bins);
    floats seen = floats::Zero(bins);
    for (index_t row = rows.first; row < rows.end; ++row) {
        if (plane.power(row)[bins / 4] > 0) { // not silence
            simd::add_quiet(plane.power(row).data(),
                            plane.is_claimed(row) ? plane.expected(row).data() : nullptr, bins,
                            sums.data(), seen.data());
        }
    }
    sums *= d_floor;
    // Where the power has fallen far, what was taken for noise has gone off, and is forgotten.
    constexpr double fallen = 0.6;
    constexpr double least_rows = 8;
    const doubles found = running_mean((sums / d_mean.power).cast<double>(), smoothing_reach);
    const doubles counted = running_mean(seen.cast<double>(), smoothing_reach);
    const floats kept = (found < fallen * counted && counted > least_rows && seen > 0)
                            .select(0, d_mean.rows.min(memory_rows));
    d_mean.power = (d_gain * (kept * d_mean.power + sums) / (kept + seen)).max(least_float);
    d_mean.rows = kept + seen;
    d_seen += seen;
    smooth();
}

} // namespace gr::kernelsense
