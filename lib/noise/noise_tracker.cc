#include "noise/noise_tracker.h"

#include <volk/volk.h>

namespace gr::kernelsense {
namespace {

// Times are short against a receiver's drift. The counts bound their cost, and their error.
constexpr double period_seconds = 0.5;
constexpr double shortest_period = 4; // windows, which threads share
constexpr double longest_period = 256;
constexpr double memory_seconds = 4;
constexpr double shortest_memory = 8;
constexpr double longest_memory = 1024;
constexpr std::size_t starting_windows = 8;
constexpr std::size_t early_windows = 64; // after which only some windows' slots are added
constexpr std::size_t spectra_in_period = 16;

constexpr double level_walk_db = 6;
constexpr double colour_walk_db = 1.5;
constexpr double spur_walk = 5e-6;         // of the tuning: a crystal's drift in a day
constexpr double usual_tuning = 600e6;     // Hz, if it is not known
constexpr double widest_spur_walk = 0.02;  // of the band
constexpr double spur_power_ratio = 4;     // between sightings, as gain and scalloping vary
constexpr double strongest_spur = 0.1;     // of the noise's power, under a template
constexpr double false_spur_chance = 0.01; // in the mean PSD

float log_of(double db) { return static_cast<float>(std::log(power_ratio(db))); }

void accumulate(floats& sums, double& count, const floats& values)
{
    if (count++ == 0) {
        sums = values;
    } else {
        volk_32f_x2_add_32f(sums.data(), sums.data(), values.data(), sums.size());
    }
}

//! Moves a mean of `count` values toward that of some more. It forgets beyond `memory`.
void blend(floats& mean, double& count, const floats& sums, double more, double memory)
{
    count = std::min(count, std::max(0.0, memory - more)) + more;
    if (count == more) {
        mean = sums / static_cast<float>(more);
    } else {
        mean =
            mean * static_cast<float>(1 - more / count) + sums * static_cast<float>(1 / count);
    }
}

} // namespace

noise_tracker::noise_tracker(noise_model start, footprint transmitters,
                             const spectrum_layout& layout, const sensing_settings& settings)
    : d_layout(layout), d_transmitters(std::move(transmitters)), d_model(std::move(start)),
      d_recorded_whitening(d_model.whitening), d_first_colour(d_model.usual_colour),
      d_hump(layout), d_ignores_lines_elsewhere(!d_model.power && !settings.site_noise)
{
    const double windows_a_second = settings.sample_rate / settings.window_size();
    d_longest_period = std::lround(
        std::clamp(period_seconds * windows_a_second, shortest_period, longest_period));
    d_stride = std::max<std::size_t>(1, d_longest_period / spectra_in_period);
    d_memory = std::clamp(memory_seconds * windows_a_second, shortest_memory, longest_memory);
    const double tuning =
        std::max(std::abs(settings.center_frequency.value_or(0)), usual_tuning);
    d_spur_walk =
        2 + std::lround(std::min(spur_walk * tuning / layout.width(), widest_spur_walk) *
                        layout.slots);
    for (const spectral_line& line : d_model.lines) {
        d_spurs.push_back({ line, line.peak });
    }
    d_recorded_spurs = d_spurs.size();
    d_colours = d_model.power ? d_model.windows : 0;
}

bool noise_tracker::is_starting() const
{
    return d_model.drifts && d_windows < starting_windows;
}

bool noise_tracker::wants_slots(std::size_t ahead) const
{
    const std::size_t window = d_windows + ahead;
    return d_model.drifts && (window < early_windows || window % d_stride == 0);
}

void noise_tracker::add(const noise_sample& sample)
{
    if (is_starting() && !sample.is_valid) {
        return;
    }
    period& p = d_period;
    if (sample.is_valid && d_model.drifts) {
        if (sample.wants_slots) {
            accumulate(p.slots, p.spectra, sample.slots);
        }
        if (sample.is_steady) {
            accumulate(p.steady_colour, p.steady, sample.log_colour);
        }
    }
    if (++d_windows < d_next_update) {
        return;
    }
    follow_colour();
    if (p.spectra > 0) {
        follow_lines();
    }
    p.spectra = p.steady = 0;
    const std::size_t growing = d_windows < starting_windows ? 1 : d_windows / 2;
    d_next_update += d_model.drifts ? std::min(growing, d_longest_period)
                                    : static_cast<std::size_t>(longest_period);
}

void noise_tracker::follow_colour()
{
    const period& p = d_period;
    floats& usual = d_model.usual_colour;
    if (p.steady == 0) {
        return;
    }
    if (!d_model.power) {
        // The floor comes from the quiet times, so a band that has emptied starts it again.
        constexpr double quieter_db = 0.5;
        const bool is_quieter = usual.size() > 0 && p.steady_colour.mean() / p.steady <
                                                        usual.mean() - log_of(quieter_db);
        d_colours = is_quieter ? 0 : d_colours;
    }
    blend(usual, d_colours, p.steady_colour, p.steady, d_memory);
    if (!d_model.power) {
        d_model.windows = d_colours;
        if (d_colours <= std::max<double>(p.steady, starting_windows)) {
            d_first_colour = usual;
        }
    }
    const floats walked = usual - d_first_colour;
    const float level =
        d_model.power ? std::clamp(walked.mean(), -log_of(level_walk_db), log_of(level_walk_db))
                      : walked.mean();
    usual = d_first_colour + level +
            (walked - walked.mean()).min(log_of(colour_walk_db)).max(-log_of(colour_walk_db));
    d_model.drift_db = decibels(std::exp(level));
}

void noise_tracker::catch_up_with_signals()
{
    constexpr double deviations = 6;
    const auto error =
        static_cast<float>(deviations * std::sqrt((1 / d_spectra + 1 / d_period.spectra) /
                                                  d_layout.count_in(d_layout.parts)));
    for (index_t i = 0; i < d_layout.parts; ++i) {
        const index_t first = i * d_layout.slots / d_layout.parts;
        auto mean =
            d_mean_slots.segment(first, (i + 1) * d_layout.slots / d_layout.parts - first);
        const float before = mean.mean();
        const float now = d_period.slots.segment(first, mean.size()).mean() /
                          static_cast<float>(d_period.spectra);
        if (before > 0 && std::abs(now - before) > error * std::min(now, before)) {
            mean *= now / before;
        }
    }
}

void noise_tracker::follow_lines()
{
    const span zone = d_hump.zone();
    d_period.slots.segment(zone.first, zone.size()) *= d_hump.heights();
    if (d_spectra > 0) {
        catch_up_with_signals();
    }
    blend(d_mean_slots, d_spectra, d_period.slots, d_period.spectra,
          std::max(shortest_memory, d_memory / d_stride));
    const double count = d_spectra * d_layout.count_in(d_layout.slots);
    std::vector<spectral_line> lines =
        find_lines(d_mean_slots, line_limit(d_layout.slots, count, false_spur_chance));
    mark_sidebands(lines, d_transmitters);
    for (spectral_line& line : lines) {
        if (d_transmitters.lines[line.peak]) {
            line.role =
                is_like_the_spurs(line, lines) ? line_role::background : line_role::signal;
        } else if (d_ignores_lines_elsewhere && !d_transmitters.power[line.peak]) {
            line.role = line_role::background;
        }
    }
    if (!d_model.power && d_windows <= starting_windows) {
        d_spurs.resize(d_recorded_spurs);
        for (const spectral_line& line : lines) {
            if (line.role == line_role::stranger &&
                line.power <= strongest_spur * d_layout.slots) {
                d_spurs.push_back({ line, line.peak });
            }
        }
    }
    recognise_spurs(lines);
    d_model.lines = std::move(lines);

    floats whitening = d_recorded_whitening;
    if (!d_model.power) {
        floats floor = d_mean_slots;
        for (const spectral_line& line : d_model.lines) {
            floor.segment(line.first, line.size()) =
                std::min(floor[line.first], floor[line.end - 1]);
        }
        d_hump.update(floor, count, d_spectra >= starting_windows, d_transmitters);
        const index_t width = d_layout.bins / d_layout.slots;
        for (index_t i = 0; i < zone.size(); ++i) {
            whitening.segment((zone.first + i) * width, width) /= d_hump.heights()[i];
        }
    }
    d_model.set_whitening(std::move(whitening), d_layout);

    d_model.ripple = d_mean_slots;
    d_model.ripple.segment(zone.first, zone.size()) /= d_hump.heights();
    for (const spectral_line& line : d_model.lines) {
        if (line.role != line_role::signal) {
            d_model.ripple.segment(line.first, line.size()) = 1;
        }
    }
    d_model.ripple_windows = d_spectra;
    ++d_model.revision;
}

bool noise_tracker::is_like_the_spurs(const spectral_line& line,
                                      const std::vector<spectral_line>& lines) const
{
    // A line too weak to be found reliably is likelier one more spur, if the receiver has many.
    constexpr int many = 5;
    return line.power < d_transmitters.weakest_pilot &&
           std::ranges::count_if(
               lines,
               [&](const spectral_line& other) {
                   return other.power > line.power / 2 && !d_transmitters.lines[other.peak];
               }) >= many;
}

void noise_tracker::recognise_spurs(std::vector<spectral_line>& lines)
{
    // Each spur accounts for one line, so a pilot beside it is still a pilot.
    std::vector<bool> is_taken(lines.size());
    std::vector<spectral_line> unseen;
    for (known_spur& spur : d_spurs) {
        const spectral_line& first = spur.first_seen;
        auto best = lines.end();
        double least_cost = INFINITY;
        for (auto line = std::partition_point(
                 lines.begin(), lines.end(),
                 [&](const spectral_line& l) { return l.peak < first.peak - d_spur_walk; });
             line != lines.end() && line->peak <= first.peak + d_spur_walk; ++line) {
            // A few windows measure a weak line's power only to within a few bins' noise.
            const double slack = 3 / std::sqrt(d_spectra * d_layout.count_in(d_layout.slots));
            const double ratio = std::log((line->power + slack) / (first.power + slack));
            const double cost =
                std::abs(ratio) + std::abs(line->peak - spur.last_peak) / (1.0 * d_spur_walk);
            if (!is_taken[line - lines.begin()] && ratio < std::log(spur_power_ratio) &&
                cost < least_cost) {
                least_cost = cost;
                best = line;
            }
        }
        if (best != lines.end()) {
            is_taken[best - lines.begin()] = true;
            best->role = line_role::background;
            spur.last_peak = best->peak;
        } else {
            // It may be too weak or too broad to show now, but is where it last was.
            spectral_line& line = unseen.emplace_back(first);
            const index_t walked = spur.last_peak - first.peak;
            line.peak = spur.last_peak;
            line.first = std::max<index_t>(0, first.first + walked);
            line.end = std::min(d_layout.slots, first.end + walked);
        }
    }
    for (const spectral_line& line : unseen) {
        if (std::ranges::none_of(lines,
                                 [&](const spectral_line& l) { return l.overlaps(line); })) {
            lines.push_back(line);
        }
    }
    std::ranges::sort(
        lines, [](const spectral_line& a, const spectral_line& b) { return a.peak < b.peak; });
}

} // namespace gr::kernelsense
