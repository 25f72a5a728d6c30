#include "evidence/frames/baselines.h"

#include "base/json.h"
#include "base/names.h"
#include "evidence/frames/frame_detector.h"
#include "kernels/gram.h"
#include "kernels/tridiagonal.h"
#include "stats/laws.h"

namespace gr::kernelsense {
namespace {

bool is_baseline(method how)
{
    return is_one_of(how, { method::energy, method::mme, method::agm });
}

//! The largest eigenvalue over the smallest (MME), or their mean over their geometric mean
//! (AGM).
class eigenvalue_detector : public frame_detector
{
public:
    eigenvalue_detector(const framing& cut, const calibration& c)
        : frame_detector(cut, c), d_extremes(cut.how == method::mme)
    {
        require(d_count >= 2 * cut.frame, "{} needs {} frames a window, which is {} samples",
                name_of(cut.how), 2 * cut.frame, 2 * cut.frame * cut.hop + cut.frame);
    }

    std::unique_ptr<scratch> make_scratch() const override
    {
        return std::make_unique<workspace>();
    }

private:
    struct workspace : scratch {
        column<float> scaled;
    };

    double score(const conditioned_window& window, const noise_model& /*noise*/,
                 scratch& space) const override
    {
        constexpr double least_eigenvalue = 1e-9; // of the largest: less is rounding error
        constexpr double above_bound = 1.001;     // the search must start strictly above
        const Eigen::MatrixXd covariance =
            scatter(frames_of(window, static_cast<workspace&>(space).scaled), {}, d_iq)
                .cast<double>();
        const tridiagonal reduced = tridiagonal::similar_to(covariance);
        const double trace = covariance.trace();
        if (!d_extremes) {
            const auto size = static_cast<double>(covariance.rows());
            return trace / size /
                   std::exp(reduced.log_determinant(least_eigenvalue * trace) / size);
        }
        const double top = reduced.top_eigenvalue(
            above_bound * covariance.cwiseAbs().colwise().sum().maxCoeff());
        return top / std::max(reduced.bottom_eigenvalue(top), least_eigenvalue * top);
    }

    double nanoseconds() const override
    {
        return covariance_nanoseconds() + 10.0 * d_frame * d_frame;
    }

    bool d_extremes;
};

//! The window's power over the noise's, which for "white" is taken to be one.
class energy_detector : public frame_detector
{
public:
    using frame_detector::frame_detector;

    std::unique_ptr<scratch> make_scratch() const override
    {
        return std::make_unique<scratch>();
    }

    tail_law null_law(const calibration& c) const override
    {
        if (!c.noise.white) {
            return frame_detector::null_law(c);
        }
        const double shape = (d_floats - (d_iq ? 2.0 : 1.0)) / 2; // the mean took one sample
        tail_law law = tail_law::of_tail_points(
            [&](double p) { return gamma_tail_point(shape, p) * 2 / d_floats; });
        law.widen(std::sqrt(1 + 1 / c.noise.windows));
        return law;
    }

private:
    double score(const conditioned_window& window, const noise_model& noise,
                 scratch& /*space*/) const override
    {
        return window.power / noise.power.value_or(1);
    }

    double nanoseconds() const override { return 1000; }
};

} // namespace

feature_ptr baseline_feature::learn(const gated_recording& /*recording*/,
                                    const template_header& /*header*/,
                                    const learning_settings& settings)
{
    return is_baseline(settings.how) ? std::make_shared<baseline_feature>(framing(settings))
                                     : nullptr;
}

feature_ptr baseline_feature::read(const json& file, template_header& /*header*/)
{
    return is_baseline(method_named(file.at("method")))
               ? std::make_shared<baseline_feature>(framing(file))
               : nullptr;
}

std::unique_ptr<detector> baseline_feature::make_detector(const template_header& /*header*/,
                                                          const calibration& c) const
{
    if (cut().how == method::energy) {
        return std::make_unique<energy_detector>(cut(), c);
    }
    return std::make_unique<eigenvalue_detector>(cut(), c);
}

} // namespace gr::kernelsense
