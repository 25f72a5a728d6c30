#include "dsp/sample_sums.h"
#include "evidence/frames/framed_feature.h"
#include "templates/band_picker.h"

#include <gnuradio/kernelsense/signal_template.h>

#include <numeric>

namespace gr::kernelsense {
namespace {

// 12 million samples in all, which is 100 MB of IQ.
constexpr std::size_t stretch_size = std::size_t{ 1 } << 18;
constexpr std::size_t most_stretches = 48;

} // namespace

learner::learner(double sample_rate, learning_settings settings)
    : d_sample_rate(sample_rate), d_settings(std::move(settings))
{
    const learning_settings& s = d_settings;
    require_sample_rate(sample_rate);
    require(s.frame >= 2 && s.frame <= framing::longest_frame,
            "frame must be from 2 to {} samples, not {}", framing::longest_frame, s.frame);
    require(s.hop <= framing::longest_hop, "hop must be from 1 to {} samples, not {}",
            framing::longest_hop, s.hop);
    require(s.frames >= 2 && s.frames <= framing::most_training_frames,
            "frames must be from 2 to {}, not {}", framing::most_training_frames, s.frames);
    require(!s.similarity || s.how == method::kftm, "a kernel needs the method kftm, not {}",
            name_of(s.how));
    require(!s.band || (s.band->first < s.band->second && s.band->first < sample_rate / 2 &&
                        s.band->second > -sample_rate / 2),
            "the band must go from low to high, within {:.10g} Hz of the centre",
            sample_rate / 2);
}

void learner::pick_band_of(sample_buffer& samples) const
{
    if (const auto& band = d_settings.band) {
        pick_band(samples, band->first / d_sample_rate, band->second / d_sample_rate);
    }
}

void learner::push(sample_view samples)
{
    while (samples.size > 0) {
        if (d_stretches.empty() || d_stretches.back().samples.size() == stretch_size) {
            if (d_stretches.size() > most_stretches) {
                d_stretches.erase(std::ranges::min_element(
                    d_stretches,
                    [](const stretch& a, const stretch& b) { return a.power < b.power; }));
            }
            d_stretches.emplace_back();
        }
        stretch& last = d_stretches.back();
        const std::size_t count = std::min(samples.size, stretch_size - last.samples.size());
        last.samples.append(samples.slice(0, count));
        samples = samples.slice(count, samples.size - count);
        if (last.samples.size() == stretch_size) {
            pick_band_of(last.samples);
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
        sample_buffer unfinished;
        if (s.samples.size() < stretch_size) {
            pick_band_of(unfinished = s.samples);
        }
        all.append((s.samples.size() < stretch_size ? unfinished : s.samples).view());
    }
    require(all.size() >= least_samples,
            "learning needs at least {} samples, but the recording has {}", least_samples,
            all.size());
    gated_recording gated = gate(std::move(all));

    signal_template t;
    t.name = d_settings.name;
    t.iq = gated.samples.iq;
    t.sample_rate = d_sample_rate;
    t.center_frequency = d_settings.center_frequency;
    t.samples_learned = gated.samples_on;
    if (const std::optional<std::size_t> burst =
            gated.usual_burst(sensing_settings{ d_sample_rate }.window_size())) {
        t.burst = *burst / d_sample_rate;
    }
    for (const evidence_kind& kind : evidence_kinds()) {
        if (feature_ptr learned = kind.learn(gated, t, d_settings)) {
            t.features.push_back(std::move(learned));
            std::tie(gated.center, gated.width) = t.shape().occupied();
        }
    }
    t.validate();
    return t;
}

} // namespace gr::kernelsense
