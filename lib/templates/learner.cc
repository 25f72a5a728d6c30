#include "kernels/principal_direction.h"
#include "dsp/sample_sums.h"
#include "evidence/gated_recording.h"
#include "evidence/spectrum/signature.h"

#include <gnuradio/kernelsense/signal_template.h>

#include <numeric>

namespace gr::kernelsense {
namespace {

constexpr std::size_t stretch_size = std::size_t{ 1 } << 18;
constexpr std::size_t most_stretches = 48;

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
    require_sample_rate(sample_rate);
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

} // namespace gr::kernelsense
