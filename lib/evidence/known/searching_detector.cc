#include "evidence/known/searching_detector.h"

#include "evidence/matched_power.h"

#include <utility>

namespace gr::kernelsense {
namespace {

constexpr double budget = 0.36e9;       // ns for each second, so that all else fits beside it
constexpr double spare_budget = 0.05e9; // for a waveform that only some transmitters have
constexpr std::size_t candidates = 24;  // peaks whose following sequence is read
constexpr double straddling = 0.75;     // of a deflection: what the search's steps keep

} // namespace

searching_detector::searching_detector(known_waveforms known, double signal_width, double range,
                                       const calibration& c)
    : d_known(std::move(known)), d_layout(c.layout()),
      d_range(std::min(range, (d_known.band.rate - d_known.band.width) / 2)),
      d_searched{ d_known.band.center, d_known.band.width + 2 * d_range, d_known.band.rate },
      d_signal_width(waveform_band{ d_known.band.center, signal_width }.width_in(d_layout)),
      d_samples(baseband::size_of(d_layout, d_searched))
{
    const std::vector<known_waveform>& all = d_known.waveforms;
    constexpr double least_in_view = 16; // independent samples of a waveform
    if (std::min(d_samples, all[0].samples.size()) * d_known.band.width_in(d_layout) <
        least_in_view * d_known.band.rate) {
        return;
    }
    for (std::size_t first = 0, end = 1; end <= all.size(); ++end) {
        if (end == all.size() || all[end].period != all[first].period) {
            d_searches.emplace_back(d_known, std::exchange(first, end), end, d_range,
                                    d_samples);
        }
    }
    double cost = 0;
    for (const repeat_search& s : d_searches) {
        cost += s.cost();
    }
    const double affordable =
        c.settings.deep ? 1
                        : (d_known.is_required || d_known.is_learned ? budget : spare_budget) *
                              d_samples / d_searched.rate / cost;
    for (repeat_search& s : d_searches) {
        // A standard that has no other proof is searched once, whatever that costs.
        s.limit_repeats(std::max<index_t>(d_known.is_required,
                                          static_cast<index_t>(affordable * s.repeats())));
        if (s.repeats() == 0) {
            d_searches.clear();
            return;
        }
        d_tries += s.tries();
    }
    if (d_searches.size() == 1 && d_searches[0].repeats() > 1) {
        d_glance.emplace(d_searches[0]).limit_repeats(1);
    }
}

searching_detector::findings::findings(const searching_detector& owner)
    : extract(owner.d_layout, owner.d_searched, true),
      searches(owner.d_searches.begin(), owner.d_searches.end())
{
    if (owner.d_glance) {
        glance.emplace(*owner.d_glance);
    }
}

std::unique_ptr<detector::scratch> searching_detector::make_scratch() const
{
    return std::make_unique<findings>(*this);
}

void searching_detector::search_by(const repeat_search& s, repeat_search::scratch& space,
                                   const Eigen::Ref<const complexes>& x, double& best,
                                   findings& found) const
{
    std::vector<sync_peak> peaks = s(x, space);
    const auto end = peaks.begin() + std::min(d_known.read_on ? candidates : 1, peaks.size());
    std::partial_sort(peaks.begin(), end, peaks.end(),
                      [](const sync_peak& a, const sync_peak& b) { return a.power > b.power; });
    found.highest = std::max(found.highest, peaks[0].power);
    for (auto peak = peaks.begin(); peak != end; ++peak) {
        double evidence = s.neg_log_p(peak->power);
        sync_reading read{ 0, 1, d_known.waveforms[peak->waveform].name };
        if (d_known.read_on) {
            constexpr double overlap = 1.5; // of the two tests, which is under twice one
            read = d_known.read_on(x, *peak);
            evidence = std::max(evidence, s.neg_log_p(peak->power + read.power, 1) -
                                              std::log(read.tries)) -
                       std::log(overlap);
        }
        if (evidence > best) {
            best = evidence;
            found.search = &s;
            found.peak = *peak;
            found.detail = std::move(read.detail);
        }
    }
}

double searching_detector::search(const measurement& window, double offset, bool at_a_glance,
                                  findings& found) const
{
    index_t wanted = 0;
    for (const repeat_search& s : d_searches) {
        wanted = std::max(wanted, (at_a_glance ? 1 : s.repeats()) * s.period());
    }
    const Eigen::Map<const complexes> x = found.extract(window, offset, wanted);
    double best = -std::numeric_limits<double>::infinity();
    found.highest = 0;
    for (std::size_t i = 0; i < d_searches.size(); ++i) {
        search_by(at_a_glance ? *d_glance : d_searches[i],
                  at_a_glance ? *found.glance : found.searches[i], x, best, found);
    }
    found.offset = offset + found.peak.offset * d_searched.rate - found.extract.residual();
    return best_of_many(best, d_tries);
}

double searching_detector::statistic(const observation& seen, scratch& space) const
{
    return search(seen.window, 0, false, static_cast<findings&>(space));
}

std::optional<double> searching_detector::follow(const observation& seen, scratch& space,
                                                 const clue& given) const
{
    const bool is_beyond = std::abs(given.lead.carrier_offset) > d_range;
    if (given.is_scored && !is_beyond) {
        return {};
    }
    constexpr double ample = 12; // the deflection of one repeat, for a glance to be tried
    constexpr double margin =
        4; // so that the second try adds only 2% to the false confirmations
    auto& found = static_cast<findings&>(space);
    const double offset = is_beyond ? given.lead.carrier_offset : 0;
    if (d_glance && full_deflection(0) * signal_share(given.lead.least_snr, d_layout.width(),
                                                      d_signal_width) >
                        ample) {
        if (const double seen_at_once = search(seen.window, offset, true, found);
            seen_at_once > given.enough + margin && !found.detail.empty()) {
            return seen_at_once;
        }
    }
    return search(seen.window, offset, false, found);
}

double searching_detector::full_deflection(std::size_t waveform) const
{
    const known_waveform& w = d_known.waveforms[waveform];
    return straddling * w.energy * std::min(1.0, 1.0 * d_samples / w.samples.size()) *
           d_known.band.width_in(d_layout) / d_known.band.rate;
}

identity searching_detector::identify(const observation& /*seen*/, const scratch& space) const
{
    const auto& found = static_cast<const findings&>(space);
    const double share =
        (found.peak.power / found.search->repeats() - 1) / full_deflection(found.peak.waveform);
    identity seen;
    seen.snr_db = decibels(snr_of_share(share, d_layout.width(), d_signal_width));
    seen.carrier_offset = found.offset;
    seen.detail = found.detail;
    return seen;
}

testimony searching_detector::testify(const scratch& space, double snr) const
{
    const repeat_search& s = d_searches[0];
    constexpr double unsplit = 1.5; // so narrow a waveform loses less to echoes than is allowed
    const index_t whole = std::min(s.repeats(), d_samples / s.period());
    return d_known.is_required &&
                   falls_short(static_cast<const findings&>(space).highest,
                               whole * unsplit * full_deflection(0) *
                                   signal_share(snr, d_layout.width(), d_signal_width),
                               s.repeats())
               ? testimony::lacking
               : testimony::unsure;
}

double searching_detector::sensitivity(double threshold, bool faded) const
{
    const repeat_search& s = d_searches[0];
    const double power = s.power_at(std::exp(-threshold) / d_tries);
    const double share =
        deflection_to_pass(power, s.repeats()) / (s.repeats() * full_deflection(0));
    return snr_of_share(share, d_layout.width(), d_signal_width) *
           (faded ? rayleigh_margin : 1);
}

} // namespace gr::kernelsense
