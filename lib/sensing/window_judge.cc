#include "sensing/window_judge.h"

#include "noise/overload.h"
#include "sensing/loud_part.h"
#include "stats/laws.h"

namespace gr::kernelsense {
namespace {

//! How one template fared on a window.
struct candidate {
    const template_test* test = nullptr;
    template_test::detection detected;
    std::optional<identity> identified; //!< if it was detected, and fits

    //! A template that fits outranks one that does not, and then the lower p-value wins.
    //! Statistics saturate, so between two that are beyond doubt the better fit does.
    auto rank() const
    {
        constexpr double beyond_doubt = 25;
        const identity fit = identified.value_or(identity());
        return std::tuple(identified.has_value(), fit.confirmed,
                          std::min(detected.neg_log_p, beyond_doubt), fit.pilot_matches,
                          fit.log_likelihood);
    }

    //! Two devices on one channel differ more in their modulation than in their spectra.
    bool outranks(const candidate& other) const
    {
        const bool both_agree = identified && other.identified &&
                                !std::isnan(identified->margins + other.identified->margins);
        return both_agree ? identified->margins < other.identified->margins
                          : rank() > other.rank();
    }
};

void describe_match(const candidate& best, decision& d)
{
    d.verdict = state::present;
    d.match = best.test->name();
    d.offset = best.identified->carrier_offset;
    d.carrier = best.test->band().first + (std::isnan(d.offset) ? 0 : d.offset);
    d.bandwidth = best.test->band().second;
    d.pilot_only = best.identified->pilot_only;
    d.confirmed = best.identified->confirmed;
    d.detail = best.identified->detail;
    d.snr_db = best.identified->snr_db;
    if (std::isnan(d.snr_db) && d.level_db > 0) {
        d.snr_db = decibels(power_ratio(d.level_db) - 1);
    }
}

//! Clipping does not spoil the signal that causes it, but a far weaker match may be its
//! product.
bool may_be_distortion(const observation& seen, const decision& d)
{
    const measurement& m = seen.window;
    const double matched = std::isnan(d.snr_db) ? 0 : m.floor * power_ratio(d.snr_db);
    return matched < most_distortion(m.clipped) * m.strong_power;
}

} // namespace

front_end_needs needs_of(const std::vector<signal_template>& templates)
{
    front_end_needs needs;
    for (const signal_template& t : templates) {
        for (const feature* one : detecting_features(t)) {
            one->request(needs);
        }
    }
    return needs;
}

window_judge::window_judge(const std::vector<signal_template>& templates, const calibration& c)
    : d_front_end(c.through()), d_site_noise(c.settings.site_noise),
      d_explains(c.settings.explain), d_transmitters(c.layout()),
      d_noise_check(c.recording, c.noise, c.settings.site_noise)
{
    const double effort = c.settings.calibration_effort;
    for (const signal_template& t : templates) {
        sensing_settings own = c.settings;
        own.seed += d_tests.size();
        own.calibration_effort =
            std::max(effort / templates.size(), std::min(effort, effort_for_one_of_many));
        d_tests.emplace_back(t, calibration{ own, c.recording, c.noise });
        d_tests.back().add_footprint(d_transmitters);
    }
}

window_judge::scratch::scratch(const window_judge& owner)
    : measuring(owner.d_front_end), observe(owner.layout(), owner.d_site_noise)
{
    for (const template_test& test : owner.d_tests) {
        tests.push_back(test.make_scratch());
    }
}

double window_judge::needed_neg_log_p(double pfa) const
{
    return -std::log(any_of(pfa, 1.0 / std::max<std::size_t>(1, d_tests.size())));
}

double window_judge::sensitivity_db(double pfa, bool faded) const
{
    return d_tests.empty() ? NAN
                           : decibels(d_tests[0].sensitivity(needed_neg_log_p(pfa), faded));
}

decision window_judge::operator()(sample_view window, const noise_model& noise, double pfa,
                                  scratch& space, noise_sample* sample) const
{
    decision d;
    noise_sample unwanted;
    noise_sample& taught = sample != nullptr ? *sample : unwanted;
    taught.is_valid = false;
    const measurement measured = d_front_end.measure(window, space.measuring);
    if (measured.fault != cause::none) {
        d.reason = measured.fault;
        return d;
    }
    const observation seen = space.observe(measured, noise, d_transmitters,
                                           taught.wants_slots ? &taught.slots : nullptr);
    d.clipped = measured.clipped;
    d.level_db = level_db(seen);
    if (is_too_quiet(seen)) {
        d.reason = cause::too_quiet;
        return d;
    }
    detect(seen, pfa, space, d);
    if (d.verdict == state::present || d.verdict == state::other) {
        const span on = loud_part(window);
        d.lead = on.first;
        d.trail = window.size - on.end;
    }
    taught.is_valid = d.reason.kind != cause::not_finite;
    taught.is_steady = has_steady_floor(seen);
    taught.log_colour = seen.log_colour;
    return d;
}

void window_judge::detect(const observation& seen, double pfa, scratch& space,
                          decision& d) const
{
    const double needed = needed_neg_log_p(pfa);
    double highest = 0;
    candidate best;
    for (std::size_t i = 0; i < d_tests.size(); ++i) {
        candidate c{ &d_tests[i], d_tests[i].detect(seen, space.tests[i]), {} };
        if (!std::isfinite(c.detected.statistic)) {
            d.statistic = c.detected.statistic;
            d.reason = cause::not_finite;
            return;
        }
        // Of several templates, the least sensitive says what `absent` rules out.
        d.sensitivity_db = std::fmax(
            d.sensitivity_db, decibels(c.test->sensitivity_in(seen, space.tests[i], needed)));
        highest = std::max(highest, c.detected.neg_log_p);
        if (c.detected.neg_log_p > needed) {
            const identity found = c.test->identify(seen, space.tests[i], c.detected, needed);
            c.identified = found.fits ? std::optional(found) : std::nullopt;
        }
        if (d_explains) {
            d.evidence += (i > 0 ? "; " : "") + c.test->explanation(space.tests[i]);
        }
        best = i == 0 || c.outranks(best) ? c : best;
    }

    d.p_value = 1;
    if (best.test != nullptr) {
        d.p_value = any_of(std::exp(-highest), d_tests.size());
        d.statistic = best.detected.statistic;
        d.threshold = best.test->threshold(best.detected.leading, needed);
    }
    if (best.identified) {
        describe_match(best, d);
        if (may_be_distortion(seen, d)) {
            d.verdict = state::invalid;
            d.reason = cause::overload;
            d.match = d.detail = {};
            d.carrier = d.bandwidth = NAN;
            d.confirmed = false;
        }
    } else {
        d.reason = highest > needed ? cause::mismatch : d_noise_check.departure(seen);
        d.verdict = d.reason.empty() ? state::absent : state::other;
    }
}

} // namespace gr::kernelsense
