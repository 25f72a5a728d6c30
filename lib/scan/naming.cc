#include "scan/naming.h"

#include "base/dense.h"

#include <map>

namespace gr::kernelsense {
namespace {

// The scanner has found the signal already, so the sensor need only be right about its name.
constexpr double naming_pfa = 1e-3;
constexpr std::size_t most_sightings = 4096;

std::pair<double, double> band_of(const signal_template& t)
{
    const auto [centre, width] = t.shape().occupied();
    const double half = t.frequency_agile ? std::numeric_limits<double>::infinity() : width / 2;
    return { centre - half, centre + half };
}

} // namespace

transmission_namer::transmission_namer(const scan_settings& settings,
                                       const std::vector<signal_template>& templates, bool iq)
{
    sensing_settings sensing;
    sensing.sample_rate = settings.sample_rate;
    sensing.center_frequency = settings.center_frequency;
    sensing.settle = settings.settle;
    sensing.input_size = settings.input_size;
    sensing.pfa = naming_pfa;
    sensing.calibration_effort = effort_for_one_of_many;
    for (const signal_template& t : templates) {
        t.validate();
    }
    std::vector<signal_template> sorted = templates;
    std::ranges::stable_sort(
        sorted, [](const auto& a, const auto& b) { return band_of(a) < band_of(b); });
    for (auto first = sorted.begin(); first != sorted.end();) {
        double high = band_of(*first).second;
        auto end = first + 1;
        for (; end != sorted.end() && band_of(*end).first < high; ++end) {
            high = std::max(high, band_of(*end).second);
        }
        d_groups.push_back({ stream_sensor(sensor_setup(
                                 { first, end }, noise_source::automatic(), sensing, iq)),
                             {} });
        first = end;
    }
}

void transmission_namer::mark(const radio_mark& m)
{
    for (group& own : d_groups) {
        own.sensor.mark(m);
    }
}

void transmission_namer::note(group& own, const std::vector<decision>& decisions)
{
    for (const decision& d : decisions) {
        if (d.verdict != state::present) {
            continue;
        }
        own.sightings.push_back({ d.start, d.start + d.length, d.match,
                                  d.carrier - (std::isnan(d.frequency) ? 0 : d.frequency),
                                  d.bandwidth,
                                  std::isnan(d.snr_db) ? 1 : power_ratio(d.snr_db) });
        if (own.sightings.size() > most_sightings) {
            own.sightings.pop_front();
        }
    }
}

void transmission_namer::push(sample_view samples)
{
    for (group& own : d_groups) {
        std::vector<decision> decisions;
        own.sensor.push(samples, decisions);
        note(own, decisions);
    }
}

std::string transmission_namer::name_of(const transmission& t, double centre) const
{
    std::map<std::string, double> votes;
    for (const group& own : d_groups) {
        for (const sighting& s : own.sightings) {
            const double shared = static_cast<double>(std::min(s.end, t.start + t.length)) -
                                  static_cast<double>(std::max(s.start, t.start));
            // A far narrower transmission is only something else in the same band.
            constexpr double most_narrowing = 30;
            if (shared > 0 &&
                std::abs(s.centre - centre) < std::max(s.width, t.bandwidth) / 2 &&
                s.width < most_narrowing * t.bandwidth) {
                votes[s.name] += shared * std::log1p(s.power);
            }
        }
    }
    const auto best = std::ranges::max_element(
        votes, [](const auto& a, const auto& b) { return a.second < b.second; });
    return best == votes.end() ? "" : best->first;
}

void transmission_namer::forget_before(std::uint64_t sample)
{
    for (group& own : d_groups) {
        while (!own.sightings.empty() && own.sightings.front().end < sample) {
            own.sightings.pop_front();
        }
    }
}

} // namespace gr::kernelsense
