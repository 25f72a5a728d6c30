#include "evidence/lags/lag_detector.h"

#include "dsp/sample_sums.h"
#include "evidence/matched_power.h"
#include "stats/laws.h"

#include <numeric>

namespace gr::kernelsense {
namespace {

// Steps between clock errors, so that the nearest loses under a decibel.
constexpr double drift_step = 0.7; // of a pattern's length, over a stretch
constexpr double lag_step = 0.6;   // over the channel's width
constexpr double most_clocks = 9;  // for the drift: a longer window is cut into stretches

constexpr double least_product = 0.5; // of a pattern's length and the width in view

//! The same patterns at a rate that suits the view, and at which their lags are still whole.
lag_patterns suited(lag_patterns sought, const spectrum_layout& layout)
{
    constexpr double least_length = 4;   // samples
    constexpr double oversampling = 1.2; // so that a lag between two is their mean
    constexpr double spare = 1.75;       // more samples than that cost more than resampling
    waveform_band& band = sought.band;
    const double stream_rate = layout.length * layout.bin_width;
    band.width = std::min(band.width, 2 * std::abs(band.center) + stream_rate);
    index_t unit = 0;
    double least_rate = band.width;
    for (const lag_pattern& p : sought.patterns) {
        unit = std::gcd(unit, p.lag);
        // A pattern that is too short for the view is not tried, so it needs no samples.
        const double wanted = std::min(least_length / p.length * band.rate,
                                       least_length / least_product * band.width);
        least_rate = std::max(least_rate, std::min(band.rate, wanted));
    }
    const double in_stream = unit * stream_rate / band.rate;
    const bool keeps_rate = std::abs(in_stream / std::round(in_stream) - 1) < exact_rate &&
                            stream_rate >= least_rate * (1 - exact_rate) &&
                            stream_rate <= spare * least_rate;
    const index_t new_unit =
        keeps_rate
            ? std::lround(in_stream)
            : std::min(unit,
                       1 + static_cast<index_t>(unit * oversampling * least_rate / band.rate));
    const double scale = 1.0 * new_unit / unit;
    band.rate *= scale;
    for (lag_pattern& p : sought.patterns) {
        p.lag = p.lag / unit * new_unit;
        for (double* samples : { &p.period, &p.length, &p.slip }) {
            *samples *= scale;
        }
    }
    return sought;
}

//! An F law, since the noise is estimated.
double neg_log_p_of(double power, double freedom)
{
    return freedom * std::log1p(power / freedom);
}

} // namespace

lag_detector::lag_detector(lag_patterns sought, const spectrum_layout& layout)
    : d_sought(suited(std::move(sought), layout)), d_layout(layout),
      d_width(d_sought.band.width_in(layout))
{
    const std::vector<lag_pattern>& patterns = d_sought.patterns;
    const auto samples = static_cast<double>(baseband::size_of(layout, d_sought.band));
    const double longest =
        std::min(d_sought.coherence > 0 ? d_sought.coherence * d_sought.band.rate : samples,
                 most_clocks * drift_step * patterns[0].length / (2 * d_sought.clock_error));
    d_stretches = std::max<index_t>(1, std::lround(samples / longest));
    d_stretch = samples / d_stretches;
    double priors = 0;
    for (const lag_pattern& p : patterns) {
        priors += full_deflection(p) > 0 ? p.prior : 0;
    }
    for (std::size_t i = 0; i < patterns.size(); ++i) {
        if (full_deflection(patterns[i]) > 0) {
            add_trials(i, patterns[i].prior / priors);
        }
    }
}

double lag_detector::full_deflection(const lag_pattern& p) const
{
    constexpr double straddling = 0.88; // what the steps of the search keep, on average
    // The last stretch ends a lag before the window does.
    const double end = d_stretch - p.lag * (1 + d_sought.clock_error) - p.length;
    const fold_plan plan{ 1.0 * p.lag, p.period, p.length, 0, end };
    const double independent = p.length * d_width / d_sought.band.rate;
    return plan.is_long_enough() && independent >= least_product
               ? straddling * plan.periods() * independent * p.correlation * p.correlation
               : 0;
}

void lag_detector::add_trials(std::size_t pattern, double share)
{
    constexpr int slips = 6;
    constexpr double slip_share = 0.5;
    // Neighbours are alike, so a phase with its half-step counts for little over one try.
    constexpr double each_phase = 1.1;
    constexpr double each_further_clock = 0.65;
    const lag_pattern& p = d_sought.patterns[pattern];
    const double step = std::min(drift_step * p.length / d_stretch,
                                 lag_step * d_sought.band.rate / (d_width * p.lag));
    const auto reach =
        static_cast<int>(std::max(0.0, std::ceil(d_sought.clock_error / step - 0.5)));
    // Blocks half as long keep cells about equal, unless they fit the period exactly.
    const double cell = p.length / box_cells;
    const bool fits = reach == 0 && std::fmod(p.period, cell) == 0 && cell == std::floor(cell);
    const index_t block = std::max<index_t>(1, std::lround(fits ? cell : cell / 2));
    d_finest_block = std::min(d_finest_block, block);
    for (int clock = -reach; clock <= reach; ++clock) {
        const double scale = 1 + clock * d_sought.clock_error / (reach + 0.5);
        const index_t half_lags = std::lround(2 * p.lag * scale);
        trial t{ pattern,
                 half_lags / 2,
                 (half_lags + 1) / 2,
                 { half_lags / 2.0, p.period * scale, p.length },
                 0 };
        t.plan.steady = d_sought.steady;
        t.plan.end = d_stretch - t.upper_lag - block;
        t.tries = each_phase * t.plan.phases() * (1 + 2 * reach * each_further_clock) / share;
        for (const index_t lag : { t.lower_lag, t.upper_lag }) {
            d_blocks[lag] = std::min(d_blocks.emplace(lag, block).first->second, block);
        }
        const bool may_slip = p.slip > 0 && t.plan.periods() > slips;
        d_trials.push_back(t);
        d_trials.back().tries /= may_slip ? 1 - slip_share : 1;
        t.tries *= slips * each_further_clock / slip_share;
        t.plan.slip = p.slip;
        for (int slip = 1; may_slip && slip <= slips; ++slip) {
            t.plan.slip_at = t.plan.end * slip / (slips + 1);
            d_trials.push_back(t);
        }
    }
}

std::unique_ptr<detector::scratch> lag_detector::make_scratch() const
{
    return std::make_unique<findings>(d_layout, d_sought.band);
}

double lag_detector::search(const measurement& window, double offset, findings& found) const
{
    const Eigen::Map<const complexes> x = found.extract(window, offset);
    for (const auto& [lag, block] : d_blocks) {
        found.sums[lag].assign(x, lag, block);
    }
    found.energies.assign(x, d_finest_block);
    constexpr double unremarkable =
        0.5; // under the power that the best of its tries usually has
    found.powers.setZero(d_sought.patterns.size());
    double highest = -std::numeric_limits<double>::infinity();
    double best_rank = highest;
    double sum = 0;
    for (index_t stretch = 0; stretch < d_stretches; ++stretch) {
        double best = -std::numeric_limits<double>::infinity();
        for (const trial& t : d_trials) {
            fold_plan plan = t.plan;
            for (double* place : { &plan.first, &plan.end, &plan.slip_at }) {
                *place += stretch * d_stretch;
            }
            const fold_peak peak =
                found.fold(found.sums[t.lower_lag], found.sums[t.upper_lag], found.energies,
                           plan, std::log(t.tries) - unremarkable);
            const double evidence =
                neg_log_p_of(peak.power, plan.freedom()) - std::log(t.tries);
            found.powers[t.pattern] = std::max(found.powers[t.pattern], peak.power);
            best = std::max(best, evidence);
            highest = std::max(highest, evidence);
            constexpr double plain = 7;
            if (const double rank = evidence > plain ? plain + peak.uncapped : evidence;
                rank > best_rank) {
                best_rank = rank;
                found.best = &t;
                found.peak = peak;
            }
        }
        sum += best_of_many(best, 1);
    }
    found.peak.mean_product /=
        std::max(mean_power({ x.data(), static_cast<std::size_t>(x.size()) }), least_double);
    if (d_stretches == 1) {
        return sum;
    }
    // One burst shows in the best stretch, and a steady signal in Fisher's sum of them all.
    return best_of(
        std::max(best_of_many(highest, d_stretches), gamma_neg_log_tail(d_stretches, sum)), 2);
}

lag_detector::sighting lag_detector::measure(const measurement& window) const
{
    findings found(d_layout, d_sought.band);
    const double neg_log_p = search(window, 0, found);
    return { neg_log_p, found.peak.mean_product };
}

double lag_detector::statistic(const observation& seen, scratch& space) const
{
    return search(seen.window, 0, static_cast<findings&>(space));
}

std::optional<double> lag_detector::follow(const observation& seen, scratch& space,
                                           const clue& given) const
{
    constexpr double harmless = 0.1; // of the width: a carrier offset only turns the products
    const double offset = std::isnan(given.lead.carrier_offset) ? 0 : given.lead.carrier_offset;
    if (given.is_scored && std::abs(offset) < harmless * d_sought.band.width) {
        return {};
    }
    return search(seen.window, offset, static_cast<findings&>(space));
}

identity lag_detector::identify(const observation& /*seen*/, const scratch& space) const
{
    constexpr double deviations = 2.5;  // of which being the best of many accounts for most
    constexpr double straddling = 0.95; // of the amplitude
    constexpr double most_share = 0.9;  // beyond which the noise does not show in it
    const auto& found = static_cast<const findings&>(space);
    const lag_pattern& p = d_sought.patterns[found.best->pattern];
    const double share =
        std::min(found.peak.mean_product / (straddling * p.correlation), most_share);
    const double doubt = deviations / std::sqrt(std::max(found.peak.power, 1.0));
    identity seen;
    seen.snr_db = decibels(snr_of_share(share, d_layout.width(), d_width));
    seen.least_snr = snr_of_share(share * std::max(0.0, 1 - doubt), d_layout.width(), d_width);
    seen.detail = p.name;
    return seen;
}

testimony lag_detector::testify(const scratch& space, double snr) const
{
    const double share = signal_share(snr, d_layout.width(), d_width);
    const doubles& powers = static_cast<const findings&>(space).powers;
    for (index_t i = 0; i < powers.size(); ++i) {
        if (!falls_short(powers[i], share * share * full_deflection(d_sought.patterns[i]))) {
            return testimony::unsure;
        }
    }
    return testimony::lacking;
}

double lag_detector::sensitivity(double threshold, bool faded) const
{
    const trial& usual = d_trials[0];
    const double freedom = usual.plan.freedom();
    // Each stretch of a steady signal need only bring its part of Fisher's sum.
    const double each =
        d_stretches == 1
            ? threshold
            : (1 + threshold + std::sqrt(2 * threshold * d_stretches)) / d_stretches;
    const double power = freedom * std::expm1((each + std::log(usual.tries)) / freedom);
    const double deflection = d_stretches == 1 ? deflection_to_pass(power) : power;
    const double share =
        std::sqrt(deflection / full_deflection(d_sought.patterns[usual.pattern]));
    return snr_of_share(share, d_layout.width(), d_width) * (faded ? rayleigh_margin : 1);
}

} // namespace gr::kernelsense
