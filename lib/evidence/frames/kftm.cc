#include "evidence/frames/kftm.h"

#include "base/json.h"
#include "evidence/frames/frame_detector.h"
#include "kernels/principal_direction.h"

#include <gnuradio/kernelsense/theory.h>

namespace gr::kernelsense {
namespace {

bool has_direction(method how) { return how == method::kftm || how == method::ftm; }

//! At most `most` frames from the bursts, evenly spread, at unit power.
matrix<double> training_frames(const gated_recording& gated, const framing& cut,
                               std::size_t most)
{
    const sample_view samples = gated.samples.view();
    std::vector<std::uint32_t> starts;
    for (std::size_t start = 0; start + cut.frame <= samples.size; start += cut.hop) {
        if (gated.on[start / gate_size] && gated.on[(start + cut.frame - 1) / gate_size]) {
            starts.push_back(start);
        }
    }
    require(starts.size() >= 2,
            "the recording is too short for two frames of {} samples, {} apart", cut.frame,
            cut.hop);
    matrix<double> frames(std::min(most, starts.size()), cut.frame * samples.width());
    for (index_t i = 0; i < frames.rows(); ++i) {
        frames.row(i) =
            array_of(samples.slice(starts[i * starts.size() / frames.rows()], cut.frame))
                .cast<double>() /
            std::sqrt(gated.power);
    }
    return frames;
}

//! |rho| of the paper's Algorithm 1.
template <class T>
class direction_detector : public frame_detector
{
public:
    direction_detector(const kftm_feature& learned, const calibration& c)
        : frame_detector(learned.cut(), c), d_kernel(learned.similarity()),
          d_centered(learned.cut().centered),
          d_linear(d_kernel.kind() == kernel::family::linear),
          d_quadratic(d_kernel.kind() == kernel::family::polynomial && d_kernel.degree() == 2),
          d_frames_apart(learned.cut().hop >= learned.cut().frame)
    {
        constexpr std::size_t most_frames = 8192; // whose Gram matrix takes 256 MiB
        require(d_linear || d_quadratic || d_count <= most_frames,
                "this kernel takes at most {} frames a window, which is {} samples: shorten "
                "the window",
                most_frames, most_frames * learned.cut().hop);
        require(learned.frames().size() == learned.weights().size() * d_frame,
                "the template's frames are not of this sensor's kind of samples");
        const rows_view<float> frames(learned.frames().data(), learned.weights().size(),
                                      d_frame);
        d_template =
            workspace(*this).solver.prepare({ matrix_of(frames).template cast<T>(),
                                              array_of(learned.weights()).template cast<T>() });
    }

    std::unique_ptr<scratch> make_scratch() const override
    {
        return std::make_unique<workspace>(*this);
    }

    tail_law null_law(const calibration& c) const override
    {
        if (!d_linear || !d_frames_apart || !c.noise.white) {
            return frame_detector::null_law(c);
        }
        return tail_law::of_tail_points(
            [&](double p) { return theory::ftm_threshold(p, d_frame / (d_iq ? 2 : 1), d_iq); });
    }

private:
    struct workspace : scratch {
        explicit workspace(const direction_detector& owner)
            : solver(owner.d_kernel, owner.d_centered, owner.d_iq)
        {
        }

        principal_direction<T> solver;
        column<T> scaled;
    };

    double score(const conditioned_window& window, const noise_model& /*noise*/,
                 scratch& space) const override
    {
        auto& own = static_cast<workspace&>(space);
        return own.solver.similarity(d_template, frames_of(window, own.scaled));
    }

    double nanoseconds() const override
    {
        constexpr double lanczos_steps = 20; // each of which folds the frames again
        constexpr double each_kernel_value = 0.2;
        constexpr double each_coordinate = 0.01;
        const double count = d_count;
        const double folded = covariance_nanoseconds();
        const double each_pair = each_kernel_value + each_coordinate * d_frame;
        const double gram =
            count * (count + (d_quadratic ? 0 : d_template.weights.size())) * each_pair;
        return folded +
               (d_linear ? 0 : (d_quadratic ? std::min(gram, lanczos_steps * folded) : gram));
    }

    kernel d_kernel;
    bool d_centered;
    bool d_linear;
    bool d_quadratic;
    bool d_frames_apart;
    typename principal_direction<T>::reference d_template;
};

} // namespace

kftm_feature::kftm_feature(const framing& cut, bool iq, const kernel& similarity,
                           std::vector<float> frames, std::vector<double> weights)
    : framed_feature(cut), d_similarity(similarity), d_frames(std::move(frames)),
      d_weights(std::move(weights))
{
    require(!d_weights.empty() && d_weights.size() <= framing::most_training_frames &&
                d_frames.size() == d_weights.size() * cut.frame * (iq ? 2 : 1),
            "the template's frames and weights do not match");
    require(array_of(d_frames).allFinite() && array_of(d_weights).allFinite(),
            "the template holds NaN or infinity");
    require(!similarity.is_radial() || similarity.sigma(),
            "the template's kernel lacks its sigma");
}

feature_ptr kftm_feature::learn(const gated_recording& recording, const template_header& header,
                                const learning_settings& settings)
{
    if (!has_direction(settings.how)) {
        return nullptr;
    }
    const framing cut(settings);
    kernel k = settings.how == method::ftm ? kernel::linear()
                                           : settings.similarity.value_or(kernel::polynomial());
    // The linear kernel's template is one frame however many it is learned from.
    constexpr std::size_t most_linear_samples = std::size_t{ 1 } << 21;
    const matrix<double> frames = training_frames(
        recording, cut,
        k.kind() == kernel::family::linear ? most_linear_samples / cut.frame : settings.frames);
    k = k.fitted_to(view_of(frames));
    const auto direction =
        principal_direction<double>(k, cut.centered, header.iq).find(view_of(frames));
    require(
        direction.weights.allFinite() && !direction.weights.isZero(0),
        "this kernel finds no direction in the frames: try a lower degree or another sigma");
    return std::make_shared<kftm_feature>(cut, header.iq, k,
                                          vector_of(direction.frames.cast<float>()),
                                          vector_of(direction.weights));
}

feature_ptr kftm_feature::read(const json& file, template_header& header)
{
    if (!has_direction(method_named(file.at("method")))) {
        return nullptr;
    }
    const json& k = file.at("kernel");
    return std::make_shared<kftm_feature>(
        framing(file), header.iq,
        kernel::named(k.at("name"), k.at("degree"), k.at("offset"), if_given(k.at("sigma"))),
        file.at("training_frames").get<std::vector<float>>(),
        file.at("training_weights").get<std::vector<double>>());
}

void kftm_feature::write(const template_header& header, json& file) const
{
    framed_feature::write(header, file);
    file["kernel"] = { { "name", d_similarity.name() },
                       { "degree", d_similarity.degree() },
                       { "offset", d_similarity.offset() },
                       { "sigma", or_null(d_similarity.sigma()) } };
    file["training_frames"] = d_frames;
    file["training_weights"] = d_weights;
}

std::unique_ptr<detector> kftm_feature::make_detector(const template_header& /*header*/,
                                                      const calibration& c) const
{
    // Higher powers of an impulse overflow single precision.
    constexpr int highest_float_degree = 3;
    if (d_similarity.degree() > highest_float_degree) {
        return std::make_unique<direction_detector<double>>(*this, c);
    }
    return std::make_unique<direction_detector<float>>(*this, c);
}

} // namespace gr::kernelsense
