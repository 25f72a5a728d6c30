#include "kernels/principal_direction.h"
#include "kernels/tridiagonal.h"
#include "evidence/detector.h"
#include "stats/laws.h"
#include "base/random.h"

#include <gnuradio/kernelsense/theory.h>

namespace gr::kernelsense {
namespace {

//! A window like the noise's: white, or stitched from stretches of the recording.
void draw_window(const calibration& c, random_source& random, sample_buffer& window)
{
    if (c.profile.white) {
        const double deviation = std::sqrt(c.profile.power.value_or(1) / window.view().width());
        for (float& value : window.data) {
            value = static_cast<float>(deviation * random.normal());
        }
        return;
    }
    // Few, long stretches keep the noise's slow moods; a mix of counts reaches beyond them.
    const sample_view noise = c.noise.samples();
    const std::size_t most =
        std::max<std::size_t>(1, std::min<std::size_t>(8, window.size() / 256));
    const std::size_t stretch = (window.size() / (1 + random.below(most)) + 31) / 32 * 32;
    for (std::size_t first = 0; first < window.size(); first += stretch) {
        const std::size_t count = std::min(stretch, window.size() - first);
        const sample_view part = noise.slice(random.below(noise.size - count + 1), count);
        std::copy_n(part.data, part.floats(), window.data.data() + first * part.width());
    }
}

//! A method that sees a window as frames at unit power, and is calibrated by resampling.
template <class T>
class frame_matcher : public matcher
{
public:
    frame_matcher(const signal_template& t, const calibration& c)
        : d_window(c.window), d_frame(t.frame * (t.iq ? 2 : 1)),
          d_hop(std::min(t.hop, t.frame) * (t.iq ? 2 : 1)),
          d_count((c.window.samples().floats() - d_frame) / d_hop + 1)
    {
    }

    tail_law null_law(const calibration& c) override
    {
        // Enough draws to see `pfa` a hundred times, within seconds; more if they are cheap.
        const double cost = 5.0 * d_window.samples().floats() + nanoseconds();
        const double wanted =
            std::max(std::clamp(100 / c.settings.pfa, 1e4, 1e5), std::min(1e9 / cost, 2e5));
        std::vector<tail_law::draw> draws;
        random_source random(c.settings.seed);
        sample_buffer window{ std::vector<float>(c.window.window() *
                                                 d_window.samples().width()),
                              d_window.samples().iq };
        for (auto left =
                 static_cast<std::size_t>(std::max(400.0, std::min(wanted, 8e9 / cost)));
             left > 0; --left) {
            draw_window(c, random, window);
            if (c.window.load(window.view()) == nullptr) {
                draws.push_back({ statistic() });
            }
        }
        require(draws.size() >= 100,
                "too much of the noise is silent, or holds NaN or infinity");
        tail_law law = tail_law::of_draws(std::move(draws));
        if (!c.profile.white) {
            law.widen(std::sqrt((c.profile.windows + 1) / (c.profile.windows - 1)));
        }
        return law;
    }

protected:
    rows_view<T> frames()
    {
        d_scaled = array_of(d_window.samples()).template cast<T>() *
                   static_cast<T>(1 / std::sqrt(d_window.power()));
        return { d_scaled.data(), d_count, d_frame, d_hop };
    }
    //! A rough cost of statistic(), only to size the simulation.
    virtual double nanoseconds() const { return 5000 + 0.1 * d_count * d_frame * d_frame; }

    const observer& d_window;
    std::size_t d_frame; //!< in floats, as is the hop
    std::size_t d_hop;
    std::size_t d_count;

private:
    column<T> d_scaled;
};

template <class T>
class kftm_matcher : public frame_matcher<T>
{
public:
    kftm_matcher(const signal_template& t, const calibration& c)
        : frame_matcher<T>(t, c), d_direction(t.similarity, t.centered, t.iq),
          d_template_frames(t.weights.size()),
          d_linear(t.similarity.kind() == kernel::family::linear),
          d_quadratic(t.similarity.kind() == kernel::family::polynomial &&
                      t.similarity.degree() == 2),
          d_exact_law(d_linear && t.hop >= t.frame && c.profile.white)
    {
        constexpr std::size_t most_frames = 8192;
        require(d_linear || d_quadratic || this->d_count <= most_frames,
                "this kernel takes at most {} frames a window, which is {} samples: shorten "
                "the window",
                most_frames, most_frames * t.hop);
        d_direction.set_template(
            { matrix_of(rows_view<float>(t.frames.data(), t.weights.size(), this->d_frame))
                  .template cast<T>(),
              array_of(t.weights).template cast<T>() });
    }

    double statistic() override { return d_direction.similarity(this->frames()); }

    tail_law null_law(const calibration& c) override
    {
        if (!d_exact_law) {
            return frame_matcher<T>::null_law(c);
        }
        const bool iq = this->d_window.samples().iq;
        return tail_law::of_tail_points([&](double p) {
            return theory::ftm_threshold(p, this->d_frame / (iq ? 2 : 1), iq);
        });
    }

private:
    double nanoseconds() const override
    {
        const double count = this->d_count;
        const double folded = frame_matcher<T>::nanoseconds();
        const double gram = count * (count + (d_quadratic ? 0 : d_template_frames)) *
                            (0.2 + 0.01 * this->d_frame);
        return folded + (d_linear ? 0 : (d_quadratic ? std::min(gram, 20 * folded) : gram));
    }

    principal_direction<T> d_direction;
    std::size_t d_template_frames;
    bool d_linear;
    bool d_quadratic;
    bool d_exact_law;
};

//! The largest eigenvalue over the smallest (MME), or their mean over their geometric mean.
class eigenvalue_matcher : public frame_matcher<float>
{
public:
    eigenvalue_matcher(const signal_template& t, const calibration& c)
        : frame_matcher(t, c), d_extremes(t.how == method::mme)
    {
        require(d_count >= 2 * t.frame, "{} needs {} frames a window, which is {} samples",
                name_of(t.how), 2 * t.frame, 2 * t.frame * t.hop + t.frame);
    }

    double statistic() override
    {
        const Eigen::MatrixXd covariance =
            scatter(frames(), {}, d_window.samples().iq).cast<double>();
        const tridiagonal reduced = tridiagonal::similar_to(covariance);
        const double trace = covariance.trace();
        if (!d_extremes) {
            const auto size = static_cast<double>(covariance.rows());
            return trace / size / std::exp(reduced.log_determinant(1e-9 * trace) / size);
        }
        const double top =
            reduced.top_eigenvalue(1.001 * covariance.cwiseAbs().colwise().sum().maxCoeff());
        return top / std::max(reduced.bottom_eigenvalue(top), 1e-9 * top);
    }

private:
    double nanoseconds() const override
    {
        return frame_matcher::nanoseconds() + 10.0 * d_frame * d_frame;
    }

    bool d_extremes;
};

//! The window's power over the noise's, which for "white" is taken to be one.
class energy_matcher : public frame_matcher<float>
{
public:
    energy_matcher(const signal_template& t, const calibration& c)
        : frame_matcher(t, c), d_noise_power(c.profile.power.value_or(1))
    {
    }

    double statistic() override { return d_window.power() / d_noise_power; }

    tail_law null_law(const calibration& c) override
    {
        if (!c.profile.white) {
            return frame_matcher::null_law(c);
        }
        const sample_view samples = d_window.samples();
        const double shape = (samples.size - 1.0) * samples.width() / 2;
        tail_law law = tail_law::of_tail_points(
            [&](double p) { return gamma_tail_point(shape, p) * 2 / samples.floats(); });
        law.widen(std::sqrt(1 + 1 / c.profile.windows));
        return law;
    }

private:
    double nanoseconds() const override { return 1000; }

    double d_noise_power;
};

} // namespace

std::unique_ptr<matcher> make_frame_matcher(const signal_template& t, const calibration& c)
{
    if (t.how == method::energy) {
        return std::make_unique<energy_matcher>(t, c);
    }
    if (t.how == method::mme || t.how == method::agm) {
        return std::make_unique<eigenvalue_matcher>(t, c);
    }
    // Higher powers of an impulse overflow single precision.
    if (t.similarity.degree() > 3) {
        return std::make_unique<kftm_matcher<double>>(t, c);
    }
    return std::make_unique<kftm_matcher<float>>(t, c);
}

} // namespace gr::kernelsense
