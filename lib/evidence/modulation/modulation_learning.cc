// Examples of a modulation: as it was recorded, and as echoes and clipping would leave it.
#include "base/random.h"
#include "dsp/sample_sums.h"
#include "evidence/modulation/modulation_detector.h"

namespace gr::kernelsense {
namespace {

embedding in_whole_percent(const embedding& values) { return (values * 100).round() / 100; }

//! Takes frames of a transmitter through the same steps as a sensor takes its windows.
class example_maker
{
public:
    example_maker(const waveform_band& band, double sample_rate, std::size_t frame, bool iq)
        : d_band(band), d_through({ sample_rate, frame }, {}, iq), d_space(d_through),
          d_extract(d_through.layout(), band, false)
    {
    }

    //! Nothing, if the frame is not clear of noise.
    std::optional<embedding> embedding_of(sample_view frame)
    {
        constexpr float clear = 0.02F; // the mean variance
        const measurement m = d_through.measure(frame, d_space);
        if (m.fault != cause::none) {
            return {};
        }
        const auto own =
            modulation_moments(d_extract(m, 0))
                .without(noise_share(m, d_through.layout(), d_band.center, d_band.width)
                             .value_or(0));
        return own && own->variance.mean() < clear ? std::optional(in_whole_percent(own->mean))
                                                   : std::nullopt;
    }

    //! Adds the frame as it is, clipped, and with three echoes that differ from frame to frame.
    void add(sample_view frame)
    {
        constexpr float echo = 0.5F; // 6 dB down
        constexpr std::array<index_t, 3> delays{ 2, 5, 12 };
        constexpr double golden_turn = 0.382;
        const std::optional<embedding> own = embedding_of(frame);
        if (!own) {
            return;
        }
        const std::size_t number = d_frames.size();
        std::vector<embedding>& variants = d_frames.emplace_back(1, *own);
        const auto add_variant = [&](const floats& samples) {
            variants.push_back(
                embedding_of({ samples.data(), frame.size, frame.iq }).value_or(*own));
        };
        const auto x = array_of(frame);
        const floats scaled = x / x.abs().maxCoeff();
        const float rail =
            std::sqrt(scaled.square().square().sum() / scaled.square().sum()) / 2;
        add_variant(scaled.min(rail).max(-rail));
        for (std::size_t k = 0; k < delays.size(); ++k) {
            const auto gain = std::polar(
                echo, static_cast<float>(2 * pi * (k + golden_turn * number) / delays.size()));
            floats late = rotated(scaled, delays[(number + k) % delays.size()] * frame.width());
            if (frame.iq) {
                complexes::Map(reinterpret_cast<std::complex<float>*>(late.data()),
                               frame.size) *= gain;
            } else {
                late *= gain.real();
            }
            add_variant(scaled + late);
        }
    }

    //! Its spread and margin are from how far each frame is from those that it does not
    //! overlap.
    modulation_examples finish() const
    {
        constexpr float least_spread = 0.04F; // for what no frame happened to show
        constexpr float lone_spread = 0.1F;
        constexpr double least_margin = 3.2;
        constexpr double usual_share = 0.9;
        constexpr double room = 1.15;
        constexpr std::size_t many = 6; // frames, of which neighbours can be spared
        modulation_examples known{ d_band, {}, embedding::Zero(), least_margin };
        std::vector<embedding> departures;
        for (std::size_t i = 0; i < d_frames.size(); ++i) {
            known.examples.insert(known.examples.end(), d_frames[i].begin(), d_frames[i].end());
            for (const embedding& own : { d_frames[i].front(), d_frames[i].back() }) {
                departures.push_back(least_departure(own, i, d_frames.size() > many ? 1 : 0)
                                         .value_or(embedding::Constant(lone_spread)));
                known.spread +=
                    departures.back().square() / static_cast<float>(2 * d_frames.size());
            }
        }
        known.spread = in_whole_percent((known.spread + least_spread * least_spread).sqrt());
        if (!departures.empty()) {
            const doubles deviations = doubles::NullaryExpr(departures.size(), [&](index_t i) {
                return (departures[i] / known.spread).abs().maxCoeff();
            });
            known.margin = std::max(least_margin, room * quantile(deviations, usual_share));
        }
        return known;
    }

private:
    std::optional<embedding> least_departure(const embedding& own, std::size_t frame,
                                             std::size_t spared) const
    {
        std::optional<embedding> least;
        for (std::size_t i = 0; i < d_frames.size(); ++i) {
            for (const embedding& other : d_frames[i]) {
                const embedding by = departure(own, other);
                if ((i + spared < frame || i > frame + spared) &&
                    (!least || by.square().sum() < least->square().sum())) {
                    least = by;
                }
            }
        }
        return least;
    }

    waveform_band d_band;
    front_end d_through;
    front_end::scratch d_space;
    baseband d_extract;
    std::vector<std::vector<embedding>> d_frames; //!< each with its own embedding first
};

//! White noise through a low-pass filter of the second order, at unit power.
doubles speech(index_t count, double corner, random_source& random)
{
    const double keep = std::exp(-2 * pi * corner);
    double once = 0;
    double twice = 0;
    doubles sound(count);
    for (double& value : sound) {
        once = keep * once + random.normal();
        value = twice = keep * twice + once;
    }
    return sound / std::sqrt(sound.square().mean());
}

modulation_examples microphone_examples()
{
    constexpr double width = 120e3; // holds the loud speaker of IEEE 802.22's test signals
    constexpr double rate = 8 * width;
    constexpr index_t frame = 4096;
    // Hz. Deviations are r.m.s., and two-way radios stay under 2 kHz.
    const doubles deviations = doubles::LinSpaced(16, std::log(3e3), std::log(24e3)).exp();
    constexpr std::array corners{ 1.5e3, 3e3, 6e3 };
    constexpr std::array tones{ 400., 1e3, 1.5e3, 2e3,  2.5e3,  3e3,  3.9e3,
                                5e3,  6e3, 8e3,   10e3, 13.4e3, 15e3, 32e3 };
    example_maker maker({ rate / 4, width, width }, rate, frame, true); // clear of DC
    complexes x(frame);
    const auto modulated_by = [&](const doubles& hertz) {
        double phase = 0;
        for (index_t i = 0; i < frame; ++i) {
            phase = std::remainder(phase + 2 * pi * (0.25 + hertz[i] / rate), 2 * pi);
            x[i] = std::polar(1.0F, static_cast<float>(phase));
        }
        return sample_view(x.data(), frame);
    };
    random_source random(0);
    for (const double corner : corners) {
        for (const double deviation : deviations) {
            maker.add(modulated_by(deviation * speech(frame, corner / rate, random)));
        }
    }
    modulation_examples known = maker.finish();
    for (const double tone : tones) {
        const doubles sound =
            std::sqrt(2.0) *
            doubles::LinSpaced(frame, 0, 2 * pi * tone / rate * (frame - 1)).sin();
        for (const double deviation :
             doubles(doubles::LinSpaced(32, std::log(3e3), std::log(24e3)).exp())) {
            known.examples.push_back(maker.embedding_of(modulated_by(deviation * sound))
                                         .value_or(known.examples[0]));
        }
    }
    known.band.center = 0;
    return known;
}

//! Where frames of a recording start that hold a fair part of a transmission.
std::vector<std::size_t> frame_starts(const gated_recording& recording, std::size_t frame)
{
    constexpr std::size_t most_frames = 48;
    constexpr double faintest = 0.1;     // of the power while on
    constexpr double least_filled = 0.3; // of the power in the usual such frame
    const sample_view all = recording.samples.view();
    const std::size_t step = std::clamp(recording.samples_on / most_frames, frame / 4, frame);
    std::vector<std::size_t> starts;
    std::vector<double> powers;
    for (std::size_t start = 0; start + frame <= all.size; start += step) {
        if (const double power = mean_power(all.slice(start, frame));
            power > faintest * recording.power) {
            starts.push_back(start);
            powers.push_back(power);
        }
    }
    std::vector<std::size_t> chosen;
    const std::size_t count = std::min(most_frames, starts.size());
    for (std::size_t k = 0; k < count; ++k) {
        if (const std::size_t i = k * starts.size() / count;
            powers[i] > least_filled * quantile(powers, 0.5)) {
            chosen.push_back(starts[i]);
        }
    }
    return chosen;
}

} // namespace

feature_ptr modulation_feature::of_microphones()
{
    static const feature_ptr made = std::make_shared<modulation_feature>(microphone_examples());
    return made;
}

feature_ptr modulation_feature::learn(const gated_recording& recording,
                                      const template_header& header,
                                      const learning_settings& settings)
{
    constexpr double room = 1.25; // so that the filter does not shape the envelope
    constexpr std::size_t first_frames = 3;
    const double width =
        std::min(room * recording.width, header.sample_rate / (header.iq ? 1 : 2));
    const waveform_band band{ recording.center, width, width };
    const std::size_t frame =
        std::min(recording.samples.size(),
                 std::max<std::size_t>(
                     sensing_settings{ header.sample_rate }.window_size(),
                     fast_size_below(2 + std::lround(frame_time(width) * header.sample_rate))));
    constexpr double rounding = 1.1; // of a frame, to a size that is quick
    if (settings.how != method::spectral ||
        frame * width < rounding * least_embedded * header.sample_rate) {
        return nullptr;
    }
    example_maker maker(band, header.sample_rate, frame, header.iq);
    const std::vector<std::size_t> starts = frame_starts(recording, frame);
    const auto frame_at = [&](std::size_t start) {
        return recording.samples.view().slice(start, frame);
    };
    std::size_t gaussian = 0;
    for (std::size_t k = 0; k < first_frames && !starts.empty(); ++k) {
        const auto own = maker.embedding_of(frame_at(starts[k * starts.size() / first_frames]));
        gaussian += !own || is_gaussian(*own) ? 1 : 0;
    }
    if (2 * gaussian > first_frames) {
        return nullptr;
    }
    for (const std::size_t start : starts) {
        maker.add(frame_at(start));
    }
    modulation_examples known = maker.finish();
    return known.examples.empty() ? nullptr
                                  : std::make_shared<modulation_feature>(std::move(known));
}

} // namespace gr::kernelsense
