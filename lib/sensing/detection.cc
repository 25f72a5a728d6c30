#include "sensing/detection.h"

#include "stats/laws.h"

namespace gr::kernelsense {
namespace {

//! Scores the recording's own windows, and corrects the model if they contradict it.
tail_law correction_for(const detector& method, const tail_law& model, const calibration& c)
{
    if (c.noise.white) {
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

//! Sidak's rule on the scale of -log p, for the best of `count` tests. One over a count undoes
//! it.
double best_of(double neg_log_p, double count)
{
    constexpr double bonferroni_from = 30; // where the rules agree, and before p can underflow
    if (count == 1) {
        return neg_log_p;
    }
    return neg_log_p > bonferroni_from ? neg_log_p - std::log(count)
                                       : -std::log(any_of(std::exp(-neg_log_p), count));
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

template_test::template_test(const signal_template& t, const calibration& c) : d_name(t.name)
{
    if (!c.noise.white) {
        for (const feature_ptr& one : t.features) {
            one->require_absent_from(c.recording.samples(), t, c.settings);
        }
    }
    for (const feature* one : detecting_features(t)) {
        std::unique_ptr<detector> method = one->make_detector(t, c);
        tail_law model = method->null_law(c);
        tail_law correction = correction_for(*method, model, c);
        d_detectors.push_back({ std::move(method), std::move(model), std::move(correction) });
    }
}

template_test::scratch template_test::make_scratch() const
{
    scratch space;
    for (const calibrated_detector& d : d_detectors) {
        space.push_back(d.method->make_scratch());
    }
    return space;
}

template_test::detection template_test::detect(const observation& seen, scratch& space) const
{
    detection best;
    for (std::size_t i = 0; i < d_detectors.size(); ++i) {
        const calibrated_detector& d = d_detectors[i];
        const double statistic = d.method->statistic(seen, *space[i]);
        if (!std::isfinite(statistic)) {
            return { 0, statistic, i };
        }
        const double neg_log_p = d.correction.neg_log_p(d.model.neg_log_p(statistic));
        if (i == 0 || neg_log_p > best.neg_log_p) {
            best = { neg_log_p, statistic, i };
        }
    }
    best.neg_log_p = best_of(best.neg_log_p, d_detectors.size());
    return best;
}

identity template_test::identify(const observation& seen, const scratch& space,
                                 const detection& found) const
{
    identity whole = d_detectors[found.leading].method->identify(seen, *space[found.leading]);
    for (std::size_t i = 0; i < d_detectors.size() && whole.fits; ++i) {
        whole.fits =
            i == found.leading || d_detectors[i].method->identify(seen, *space[i]).fits;
    }
    return whole;
}

double template_test::threshold(std::size_t feature, double neg_log_p) const
{
    const calibrated_detector& d = d_detectors[feature];
    return d.model.statistic_at(
        d.correction.statistic_at(best_of(neg_log_p, 1.0 / d_detectors.size())));
}

double template_test::sensitivity(double neg_log_p, bool faded) const
{
    double least = NAN;
    for (std::size_t i = 0; i < d_detectors.size(); ++i) {
        least = std::fmin(least,
                          d_detectors[i].method->sensitivity(threshold(i, neg_log_p), faded));
    }
    return least;
}

double template_test::sensitivity_in(const observation& seen, const scratch& space,
                                     double neg_log_p) const
{
    double least = NAN;
    for (std::size_t i = 0; i < d_detectors.size(); ++i) {
        const detector& method = *d_detectors[i].method;
        least = std::fmin(least, method.sensitivity(threshold(i, neg_log_p), false) *
                                     method.handicap(seen, *space[i]));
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
