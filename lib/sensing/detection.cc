#include "sensing/detection.h"

#include "stats/laws.h"

namespace gr::kernelsense {
namespace {

//! Scores the recording's own windows, and corrects the model if they contradict it.
tail_law correction_for(const detector& method, const tail_law& model, const calibration& c)
{
    if (c.noise.white || method.plays().normalises_itself) {
        return {};
    }
    constexpr double worth_with_overlap = 1.5; // windows half-way between are half as good
    const std::unique_ptr<detector::scratch> space = method.make_scratch();
    std::vector<double> neg_log_ps;
    replay(
        c.recording, c.noise,
        [&](const observation& seen) {
            neg_log_ps.push_back(model.neg_log_p(method.statistic(seen, *space)));
        },
        true);
    return tail_law::correcting(std::move(neg_log_ps), worth_with_overlap * c.noise.windows);
}

//! Null if the feature has none, or if it seeks a waveform that no SNR would show.
std::unique_ptr<detector> useful_detector(const feature& one, const signal_template& t,
                                          const calibration& c)
{
    std::unique_ptr<detector> method = one.make_detector(t, c);
    const bool is_blind = method && method->plays().detects &&
                          method->plays().normalises_itself &&
                          std::isnan(method->sensitivity(-std::log(default_pfa), false));
    return is_blind ? nullptr : std::move(method);
}

} // namespace

std::vector<const feature*> detecting_features(const signal_template& t)
{
    std::vector<const feature*> all;
    for (const feature_ptr& one : t.features) {
        if (one->sole_method()) {
            return { one.get() };
        }
        all.push_back(one.get());
    }
    return all;
}

bool can_show(const signal_template& t, const sensing_settings& settings)
{
    const front_end through(settings, {}, t.iq);
    noise_recording none(noise_source::automatic(), through, settings.sample_rate);
    const noise_model unknown(none);
    return std::ranges::any_of(t.features, [&](const feature_ptr& one) {
        try {
            const auto method = useful_detector(*one, t, { settings, none, unknown });
            return method && method->plays().detects;
        } catch (const out_of_view&) {
            return false;
        }
    });
}

template_test::template_test(const signal_template& t, const calibration& c)
    : d_name(t.name), d_band(t.shape().occupied())
{
    if (!c.noise.white) {
        for (const feature_ptr& one : t.features) {
            one->require_absent_from(c.recording.samples(), t, c.settings);
        }
    }
    std::string unseen = fmt::format("nothing of the template '{}' can show in {} samples at "
                                     "{:.10g} S/s: sample faster or use a longer window",
                                     t.name, c.through().window(), c.settings.sample_rate);
    for (const feature* one : detecting_features(t)) {
        try {
            if (std::unique_ptr<detector> method = useful_detector(*one, t, c)) {
                tail_law model = method->null_law(c);
                tail_law correction = correction_for(*method, model, c);
                d_detectors.push_back(
                    { std::move(method), std::move(model), std::move(correction) });
            }
        } catch (const out_of_view& refusal) {
            unseen = refusal.what();
        }
    }
    require(std::ranges::any_of(
                d_detectors,
                [](const calibrated_detector& d) { return d.method->plays().detects; }),
            "{}", unseen);
    share_false_alarms(c.settings.deep);
}

void template_test::share_false_alarms(bool deep)
{
    // By sensitivity, so that a weak kind of evidence costs a strong one next to nothing.
    constexpr double as_good = 1.4; // times the least SNR that any needs
    constexpr double hopeless = 5;  // for a waveform, which takes time to seek
    constexpr double weak_share = 0.1;
    constexpr double token_share = 1e-3; // what only strong signals pass needs next to none
    const auto needed_snr = [](const calibrated_detector& d) {
        return d.method->sensitivity(d.model.statistic_at(-std::log(default_pfa)), false);
    };
    double least = NAN;
    for (const calibrated_detector& d : d_detectors) {
        least = std::fmin(least, needed_snr(d));
    }
    double shares = 0;
    double confirm_shares = 0;
    for (calibrated_detector& d : d_detectors) {
        const role plays = d.method->plays();
        const double snr = needed_snr(d);
        const bool is_idle =
            !plays.detects || (plays.normalises_itself && !deep && !std::isnan(least) &&
                               !(snr < hopeless * least));
        d.share = is_idle ? 0 : (snr > as_good * least ? weak_share : 1);
        d.share = plays.stands_by ? token_share : d.share;
        const bool is_weak = plays.detects && d.share < 1;
        d.confirm_share = plays.confirms ? (is_weak ? weak_share : 1) : 0;
        shares += d.share;
        confirm_shares += d.confirm_share;
    }
    for (calibrated_detector& d : d_detectors) {
        d.share /= shares;
        d.confirm_share /= std::max(confirm_shares, least_double);
    }
}

template_test::scratch template_test::make_scratch() const
{
    scratch space;
    for (const calibrated_detector& d : d_detectors) {
        space.push_back({ d.method->make_scratch(), {} });
    }
    return space;
}

template_test::detection template_test::detect(const observation& seen, scratch& space) const
{
    detection best{ -1 };
    for (std::size_t i = 0; i < d_detectors.size(); ++i) {
        const calibrated_detector& d = d_detectors[i];
        space[i].neg_log_p.reset();
        space[i].remark = "";
        if (d.share == 0) {
            continue;
        }
        const double statistic = d.method->statistic(seen, *space[i].space);
        if (!std::isfinite(statistic)) {
            return { 0, statistic, i };
        }
        const double own = d.correction.neg_log_p(d.model.neg_log_p(statistic));
        space[i].neg_log_p = own;
        if (const double shared = best_of(own, 1 / d.share); shared > best.neg_log_p) {
            best = { shared, statistic, i };
        }
    }
    return best;
}

double template_test::threshold(std::size_t feature, double neg_log_p) const
{
    const calibrated_detector& d = d_detectors[feature];
    return d.model.statistic_at(d.correction.statistic_at(best_of(neg_log_p, d.share)));
}

double template_test::sensitivity(double neg_log_p, bool faded) const
{
    double least = NAN;
    for (std::size_t i = 0; i < d_detectors.size(); ++i) {
        if (d_detectors[i].share > 0) {
            least = std::fmin(
                least, d_detectors[i].method->sensitivity(threshold(i, neg_log_p), faded));
        }
    }
    return least;
}

double template_test::sensitivity_in(const observation& seen, const scratch& space,
                                     double neg_log_p) const
{
    double least = NAN;
    for (std::size_t i = 0; i < d_detectors.size(); ++i) {
        const detector& method = *d_detectors[i].method;
        if (d_detectors[i].share > 0) {
            least = std::fmin(least, method.sensitivity(threshold(i, neg_log_p), false) *
                                         method.handicap(seen, *space[i].space));
        }
    }
    return least;
}

void template_test::add_footprint(footprint& transmitters) const
{
    for (const calibrated_detector& d : d_detectors) {
        d.method->add_footprint(transmitters);
    }
}

} // namespace gr::kernelsense
