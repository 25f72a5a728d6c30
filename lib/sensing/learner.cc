#include "kernels/principal_direction.h"
#include "kernels/sample_sums.h"
#include "sensing/signature.h"

#include <gnuradio/kernelsense/signal_template.h>

#include <numeric>

namespace gr::kernelsense {
namespace {

constexpr std::size_t stretch_size = std::size_t{ 1 } << 18;
constexpr std::size_t most_stretches = 48;
constexpr std::size_t least_samples = 2048;
constexpr std::size_t gate_size = 1024;

//! A recording with its offset removed, and with silence wherever the transmitter was off.
struct gated_recording {
    sample_buffer samples;
    std::vector<bool> on; //!< for each gate
    std::size_t samples_on = 0;
    std::size_t longest_burst = 0;
    double power = 0; //!< while on
};

//! Whether the gates at or under `threshold` have a signal's ripple, as an idle LTE cell's do.
bool quiet_part_has_signal(sample_view samples, const doubles& powers, double threshold)
{
    sample_buffer quiet;
    for (index_t g = 0; g < powers.size() && quiet.size() < (std::size_t{ 1 } << 20); ++g) {
        if (powers[g] > 0 && powers[g] <= threshold) {
            quiet.append(samples.slice(g * gate_size, gate_size));
        }
    }
    if (quiet.size() < least_samples) {
        return false;
    }
    const auto found =
        find_signature(average_spectrum(quiet.view(), 1, resolution_for(quiet.size(), 2048)));
    return found && found->fills_band;
}

gated_recording gate(sample_buffer all)
{
    const std::size_t gates = all.size() / gate_size;
    all.data.resize(gates * gate_size * all.view().width());
    const auto part = [&](std::size_t g) { return all.view().slice(g * gate_size, gate_size); };
    const auto writable = [&](std::size_t g) { return all.data.data() + g * part(g).floats(); };

    Eigen::Array2d offset = Eigen::Array2d::Zero();
    std::vector<bool> on(gates);
    for (std::size_t g = 0; g < gates; ++g) {
        const double power = mean_power(part(g));
        on[g] = std::isfinite(power) && power > 0;
        if (on[g]) {
            offset += sample_mean(part(g)).cast<double>();
        }
    }
    const auto usable = std::count(on.begin(), on.end(), true);
    require(usable * gate_size >= least_samples,
            "the recording holds no signal: it is silent, or full of NaN or infinity");
    doubles powers = doubles::Zero(gates);
    for (std::size_t g = 0; g < gates; ++g) {
        const double power = subtract(part(g), (offset / usable).cast<float>(), writable(g));
        powers[g] = on[g] ? power : 0;
    }

    // The loud level is that of the eighth loudest gate at most, so a click cannot set it.
    const double loud = quantile(powers, 1 - std::min(0.5, std::max(0.002, 8.0 / gates)));
    const double quiet = std::max(quantile(powers, 0.1), 1e-2 * loud);
    const double between = std::sqrt(loud * quiet);
    const double threshold =
        loud > 1.6 * quiet && !quiet_part_has_signal(all.view(), powers, between) ? between : 0;
    gated_recording gated;
    std::size_t burst = 0;
    for (std::size_t g = 0; g < gates; ++g) {
        on[g] = powers[g] > threshold;
        burst = on[g] ? burst + gate_size : 0;
        gated.longest_burst = std::max(gated.longest_burst, burst);
        if (on[g]) {
            gated.samples_on += gate_size;
            gated.power += powers[g] * gate_size;
        } else {
            std::fill_n(writable(g), part(g).floats(), 0.0F);
        }
    }
    require(gated.samples_on > 0, "the recording holds no signal: it is constant");
    gated.power /= gated.samples_on;
    gated.samples = std::move(all);
    gated.on = std::move(on);
    return gated;
}

//! At most `most` frames from the bursts, evenly spread, at unit power.
matrix<double> training_frames(const gated_recording& gated, const signal_template& t,
                               std::size_t most)
{
    const sample_view samples = gated.samples.view();
    std::vector<std::uint32_t> starts;
    for (std::size_t start = 0; start + t.frame <= samples.size; start += t.hop) {
        if (gated.on[start / gate_size] && gated.on[(start + t.frame - 1) / gate_size]) {
            starts.push_back(start);
        }
    }
    require(starts.size() >= 2,
            "the recording is too short for two frames of {} samples, {} apart", t.frame,
            t.hop);
    matrix<double> frames(std::min(most, starts.size()), t.frame * samples.width());
    for (index_t i = 0; i < frames.rows(); ++i) {
        frames.row(i) =
            array_of(samples.slice(starts[i * starts.size() / frames.rows()], t.frame))
                .cast<double>() /
            std::sqrt(gated.power);
    }
    return frames;
}

void learn_direction(const gated_recording& gated, const learning_settings& settings,
                     signal_template& t)
{
    // The linear kernel's template is one frame however many it is learned from.
    const bool linear = t.similarity.kind() == kernel::family::linear;
    const matrix<double> frames = training_frames(
        gated, t, linear ? (std::size_t{ 1 } << 21) / t.frame : settings.frames);
    t.similarity = t.similarity.fitted_to(view_of(frames));
    const auto direction =
        principal_direction<double>(t.similarity, t.centered, t.iq).find(view_of(frames));
    require(
        direction.weights.allFinite() && !direction.weights.isZero(0),
        "this kernel finds no direction in the frames: try a lower degree or another sigma");
    t.frames = vector_of(direction.frames.cast<float>());
    t.weights = vector_of(direction.weights);
}

} // namespace

learner::learner(double sample_rate, learning_settings settings)
    : d_sample_rate(sample_rate), d_settings(std::move(settings))
{
    const learning_settings& s = d_settings;
    require(std::isfinite(sample_rate) && sample_rate > 0,
            "sample_rate must be positive, not {}", sample_rate);
    require(s.frame >= 2 && s.frame <= 1024, "frame must be from 2 to 1024 samples, not {}",
            s.frame);
    require(s.hop <= 65536, "hop must be from 1 to 65536 samples, not {}", s.hop);
    require(s.frames >= 2 && s.frames <= 4096, "frames must be from 2 to 4096, not {}",
            s.frames);
    require(!s.similarity || s.how == method::kftm, "a kernel needs the method kftm, not {}",
            name_of(s.how));
}

void learner::push(sample_view samples)
{
    while (samples.size > 0) {
        if (d_stretches.empty() || d_stretches.back().samples.size() == stretch_size) {
            if (d_stretches.size() > most_stretches) {
                d_stretches.erase(std::min_element(
                    d_stretches.begin(), d_stretches.end(),
                    [](const stretch& a, const stretch& b) { return a.power < b.power; }));
            }
            d_stretches.emplace_back();
        }
        stretch& last = d_stretches.back();
        const std::size_t count = std::min(samples.size, stretch_size - last.samples.size());
        last.samples.append(samples.slice(0, count));
        samples = samples.slice(count, samples.size - count);
        if (last.samples.size() == stretch_size) {
            const double power = mean_power(last.samples.view());
            last.power = std::isfinite(power) ? power : 0;
        }
    }
}

signal_template learner::finish() const
{
    sample_buffer all;
    all.data.reserve(std::accumulate(
        d_stretches.begin(), d_stretches.end(), std::size_t{ 0 },
        [](std::size_t sum, const stretch& s) { return sum + s.samples.data.size(); }));
    for (const stretch& s : d_stretches) {
        all.append(s.samples.view());
    }
    require(all.size() >= least_samples,
            "learning needs at least {} samples, but the recording has {}", least_samples,
            all.size());
    const gated_recording gated = gate(std::move(all));

    const auto finest =
        static_cast<index_t>(std::clamp<std::size_t>(gated.longest_burst, 2048, 16384));
    average_spectrum spectrum(gated.samples.view(), d_sample_rate,
                              resolution_for(gated.samples_on, finest));
    spectrum.averages = std::min(spectrum.averages,
                                 2.0 * gated.samples_on * spectrum.bin_width / d_sample_rate);
    const std::optional<signature> shape = find_signature(spectrum);
    require(shape.has_value(), "the recording holds no signal to learn: its spectrum has no "
                               "band edges, ripple or carrier, as a receiver's "
                               "noise has none. Record the transmitter at 0 dB SNR or better");

    signal_template t;
    t.name = d_settings.name;
    t.how = d_settings.how;
    t.iq = gated.samples.iq;
    t.sample_rate = d_sample_rate;
    t.center_frequency = d_settings.center_frequency;
    t.samples_learned = gated.samples_on;
    t.shape = *shape;
    if (t.how != method::spectral) {
        t.frame = d_settings.frame;
        t.hop = d_settings.hop > 0 ? d_settings.hop : t.frame;
        t.centered = d_settings.centered;
    }
    if (t.how == method::kftm) {
        t.similarity = d_settings.similarity.value_or(kernel::polynomial(2, 1));
    }
    if (t.how == method::kftm || t.how == method::ftm) {
        learn_direction(gated, d_settings, t);
    }
    t.validate();
    return t;
}

double kftm_similarity(const kernel& k, rows_view<double> training, rows_view<double> received,
                       bool centered, bool iq)
{
    require_vectors(training, "training", centered ? 2 : 1);
    require_vectors(received, "received", centered ? 2 : 1);
    require(training.cols == received.cols,
            "training and received frames must have the same length");
    require(std::max(training.rows, received.rows) <= 16384 && training.cols <= 4096,
            "at most 16384 frames of 4096 numbers can be compared");
    const double longest = std::max(matrix_of(training).rowwise().squaredNorm().maxCoeff(),
                                    matrix_of(received).rowwise().squaredNorm().maxCoeff());
    require(k.is_radial() || std::pow(longest + k.offset(), k.degree()) < 1e140,
            "the kernel overflows on these frames: scale them down or lower the degree");
    principal_direction<double> directions(k.fitted_to(training), centered, iq);
    directions.set_template(directions.find(training));
    return directions.similarity(received);
}

} // namespace gr::kernelsense
