#include "sensing/window_judge.h"

#include "evidence/spectrum/quiet_check.h"
#include "stats/laws.h"

namespace gr::kernelsense {
namespace {

// The limits are 3 dB up and 10 dB down. Half a decibel allows for the error of a level.
constexpr double loud_db = 2.5;
constexpr double quiet_db = -9.5;

const signal_template& first_of(const std::vector<signal_template>& templates)
{
    static const signal_template none;
    return templates.empty() ? none : templates[0];
}

double decibels(double ratio) { return 10 * std::log10(ratio); }

} // namespace

window_judge::window_judge(const std::vector<signal_template>& templates,
                           const noise_source& noise, const sensing_settings& settings, bool iq,
                           const window_judge* twin)
    : d_window(settings, first_of(templates), iq),
      d_noise(noise, d_window, settings.sample_rate),
      d_profile(d_noise, d_window, first_of(templates).how == method::spectral),
      d_shape(d_noise, d_profile, d_window, settings.site_noise),
      d_needed_surprise(
          -std::log(any_of(settings.pfa, 1.0 / std::max<std::size_t>(1, templates.size())))),
      d_site_noise(settings.site_noise)
{
    for (const signal_template& t : templates) {
        // Each template's error of simulation is its own, so in a set they average out.
        sensing_settings own = settings;
        own.seed += d_candidates.size();
        own.calibration_effort = std::max(settings.calibration_effort / templates.size(),
                                          std::min(settings.calibration_effort, 0.15));
        const calibration c{ own, d_noise, d_profile, d_window };
        if (!d_profile.white && twin == nullptr) {
            require_quiet(d_noise.samples(), t, settings);
        }
        auto method =
            t.how == method::spectral ? make_spectral_matcher(t, c) : make_frame_matcher(t, c);
        null_laws laws = twin != nullptr ? twin->d_candidates[d_candidates.size()].laws
                                         : calibrate(*method, c);
        d_candidates.push_back({ t.name, std::move(method), std::move(laws) });
    }
}

window_judge::null_laws window_judge::calibrate(matcher& method, const calibration& c)
{
    null_laws laws{ method.null_law(c), {} };
    if (!d_profile.white) {
        std::vector<double> surprises;
        d_noise.replay([&] { surprises.push_back(laws.model.surprise(method.statistic())); },
                       true);
        laws.correction = tail_law::correcting(std::move(surprises), 1.5 * d_profile.windows);
    }
    return laws;
}

double window_judge::sensitivity_db(bool faded)
{
    return d_candidates.empty() ? NAN
                                : decibels(d_candidates[0].method->sensitivity(
                                      threshold_of(d_candidates[0]), faded));
}

bool window_judge::is_louder(double level_db) const
{
    if (!d_profile.power) {
        return false;
    }
    // A carrier at DC is removed with the receiver's offset, but it is power all the same.
    const bool whole_band = d_window.spectrum().layout().is_whole_band();
    const double with_dc = decibels((d_window.power() + d_window.dc_power()) /
                                    (*d_profile.power + d_profile.dc_power));
    return std::max(level_db, whole_band ? with_dc : level_db) >=
           loud_db + (d_site_noise ? 3 : 0);
}

decision window_judge::operator()(sample_view window)
{
    decision d;
    if (const char* fault = d_window.load(window)) {
        d.reason = fault;
        return d;
    }
    d_window.measure();
    d.level_db = decibels(d_window.power() / d_profile.power.value_or(NAN));
    if (d.level_db <= quiet_db) {
        d.reason = "too quiet";
        return d;
    }

    // A match that fits outranks one that does not, and then the more surprising wins. Scores
    // saturate, so between two that are beyond doubt it is the better fit.
    constexpr double beyond_doubt = 25;
    std::tuple<bool, double, double> best{ false, -1, 0 };
    double most_surprise = 0;
    const decision blank = d;
    for (candidate& c : d_candidates) {
        decision trial = blank;
        trial.statistic = c.method->statistic();
        if (!std::isfinite(trial.statistic)) {
            trial.reason = "not finite";
            return trial;
        }
        const double surprise =
            c.laws.correction.surprise(c.laws.model.surprise(trial.statistic));
        most_surprise = std::max(most_surprise, surprise);
        const std::optional<double> fit =
            surprise > d_needed_surprise ? c.method->describe(trial) : std::nullopt;
        const std::tuple rank{ fit.has_value(), std::min(surprise, beyond_doubt),
                               fit.value_or(0) };
        if (rank > best) {
            best = rank;
            d = std::move(trial);
            d.threshold = threshold_of(c);
            d.match = c.name;
        }
    }
    d.p_value =
        d_candidates.empty() ? 1 : any_of(std::exp(-most_surprise), d_candidates.size());
    if (std::get<0>(best)) {
        d.verdict = state::present;
        if (std::isnan(d.snr_db) && d.level_db > 0) {
            d.snr_db = decibels(std::pow(10, d.level_db / 10) - 1);
        }
        return d;
    }
    if (most_surprise > d_needed_surprise) {
        d.reason = "mismatch";
    } else if (is_louder(d.level_db)) {
        d.reason = "louder";
    } else if (d_shape.differs(d_window.spectrum().power())) {
        d.reason = "shape";
    }
    d.verdict = d.reason.empty() ? state::absent : state::other;
    d.snr_db = d.offset = NAN;
    d.pilot_only = false;
    d.match.clear();
    return d;
}

} // namespace gr::kernelsense
