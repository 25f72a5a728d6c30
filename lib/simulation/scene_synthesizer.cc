#include "simulation/scene_synthesizer.h"

#include "evidence/spectrum/signature.h"

namespace gr::kernelsense {
namespace {

constexpr index_t size = 32768;
// Blocks are cross-faded at constant power, or their joins would splash across the band.
constexpr index_t overlap = size / 16;
constexpr double receiver_noise = 1e-4; // of full scale

// The flaws of a cheap receiver. Frequencies are in cycles a sample, and powers over its
// noise's.
constexpr double tilt = 0.3; // of the gain, across the band
constexpr double filter_corner = 0.46;
constexpr int filter_order = 6;
constexpr std::array<std::pair<double, double>, 3> dc_and_spurs{
    { { 0, 3 }, { 0.1873, 0.01 }, { -0.3109, 0.003 } }
};
constexpr double site_noise_scale = 3e6; // Hz over which a site's noise turns by a radian

} // namespace

scene_synthesizer::scene_synthesizer(const radio_scene& scene)
    : d_scene(scene), d_random(scene.seed), d_transform(size, fourier::direction::iq_backward),
      d_tail(floats::Zero(2 * overlap)), d_tone(size - overlap),
      d_loops(scene.transmitters.size())
{
    for (const transmitter& t : scene.transmitters) {
        t.waveform.validate();
        require(std::abs(t.snr_db) <= 200 && t.width > 0 && t.period >= 0 &&
                    std::isfinite(t.frequency + t.width + t.period),
                "a transmitter needs a finite frequency and SNR, and a positive width");
        constexpr double longest_loop = 1; // s, since it is kept at the receiver's rate
        require(!t.samples || (t.samples->iq && t.samples->size() > 1 &&
                               t.samples->size() <= longest_loop * t.sample_rate),
                "a transmitter's samples must be IQ, and last at most {} s", longest_loop);
    }
    require(scene.site_noise_db >= 0 && scene.site_noise_db <= 60 &&
                std::abs(scene.tuning_error_ppm) <= 1e4,
            "site_noise_db must be from 0 to 60, and tuning_error_ppm within 10000");
    require_settle(scene.settle);
    require(scene.overflow_interval >= 0, "overflow_interval must be 0 or more, not {}",
            scene.overflow_interval);
    d_fade_in =
        (hann_window(2 * overlap, true).head(2 * overlap) * static_cast<float>(pi / 2)).sin();
}

void scene_synthesizer::tune(double frequency, double sample_rate, bool antenna,
                             std::uint64_t stream)
{
    d_frequency = frequency * (1 + d_scene.tuning_error_ppm * 1e-6);
    d_sample_rate = sample_rate;
    d_scene.antenna = antenna;
    d_random = random_source(random_source(d_scene.seed)() + 2 * stream + (antenna ? 1 : 0));
    d_amplitudes.resize(0);
}

std::vector<bool> scene_synthesizer::on_air(double time) const
{
    std::vector<bool> on;
    on.reserve(d_scene.transmitters.size());
    for (const transmitter& t : d_scene.transmitters) {
        on.push_back(d_scene.antenna &&
                     (t.period == 0 || std::fmod(time, t.period) >= t.period / 2));
    }
    return on;
}

void scene_synthesizer::shape_spectrum()
{
    const double bin_width = d_sample_rate / size;
    const doubles place = doubles::LinSpaced(size, -0.5, 0.5 - 1.0 / size);
    const auto floor_at = [&](double hertz) {
        return d_scene.antenna
                   ? std::pow(10, d_scene.site_noise_db *
                                      (1 + std::sin(hertz / site_noise_scale) / 2) / 10)
                   : 1;
    };
    const auto response = [&](double cycles) {
        return d_scene.flaws ? (1 + tilt * cycles) /
                                   (1 + std::pow(cycles / filter_corner, 2 * filter_order))
                             : 1;
    };
    const auto add_tone = [&](double cycles, double power) {
        if (std::abs(cycles) < 0.5) {
            d_tones.push_back({ 2 * pi * cycles, 2 * pi * d_random.uniform(),
                                std::sqrt(power * response(cycles) * receiver_noise) });
        }
    };

    d_tones.clear();
    d_heard.clear();
    doubles power = (d_frequency + place * d_sample_rate).unaryExpr(floor_at) / size;
    for (std::size_t i = 0; i < d_on_air.size(); ++i) {
        const transmitter& t = d_scene.transmitters[i];
        const double strength =
            power_ratio(t.snr_db) * floor_at(t.frequency) * t.width / d_sample_rate;
        const double offset = t.frequency - d_frequency;
        if (!d_on_air[i] || std::abs(offset) > d_sample_rate + t.waveform.sample_rate) {
            continue;
        }
        if (t.samples) {
            if (std::abs(offset) < (d_sample_rate + t.width) / 2) {
                auto& loop = d_loops[i];
                d_heard.push_back(loop ? &*loop : &loop.emplace(*t.samples, t.sample_rate));
                const auto gain = [&](double hertz) {
                    return std::abs(hertz - offset) <= t.width / 2
                               ? strength * receiver_noise * response(hertz / d_sample_rate)
                               : 0;
                };
                d_heard.back()->tune(offset, d_sample_rate, gain, d_random.uniform());
            }
            continue;
        }
        signature whole = t.waveform.shape();
        whole.form = signature::outline::rounded; // so that its cells are more than its ripple
        const doubles cells =
            signature_cells(whole, -(size + 1) * bin_width / 2 - offset, bin_width, size)
                .max(0);
        power +=
            strength * ((place * d_sample_rate - offset).abs() <= t.width / 2).select(cells, 0);
        for (const signature::line& line : whole.lines) {
            add_tone((offset + line.frequency) / d_sample_rate, strength * line.power);
        }
    }
    if (d_scene.flaws) {
        for (const auto& [cycles, strength] : dc_and_spurs) {
            add_tone(cycles, strength);
        }
    }
    d_amplitudes =
        (power * place.unaryExpr(response) * receiver_noise / 2).sqrt().cast<float>();
    std::rotate(d_amplitudes.begin(), d_amplitudes.begin() + size / 2, d_amplitudes.end());
}

Eigen::Map<const Eigen::ArrayXcf> scene_synthesizer::next(double time)
{
    if (const std::vector<bool> now = on_air(time);
        d_amplitudes.size() == 0 || now != d_on_air) {
        d_on_air = now;
        shape_spectrum();
    }
    auto bins = d_transform.bins();
    for (index_t k = 0; k < size; ++k) {
        const auto real = static_cast<float>(d_random.normal());
        bins[k] =
            d_amplitudes[k] * std::complex<float>(real, static_cast<float>(d_random.normal()));
    }
    d_transform.execute();
    auto samples = d_transform.samples();
    samples.head(2 * overlap) = samples.head(2 * overlap) * d_fade_in + d_tail;
    d_tail = samples.tail(2 * overlap) * (1 - d_fade_in.square()).sqrt();

    Eigen::Map<Eigen::ArrayXcf> block(reinterpret_cast<std::complex<float>*>(samples.data()),
                                      size - overlap);
    for (looped_signal* loop : d_heard) {
        loop->add_to(block);
    }
    for (tone& t : d_tones) {
        // Each half is the half before it, turned.
        d_tone[0] = std::polar(t.amplitude, t.phase);
        for (index_t made = 1; made < d_tone.size(); made *= 2) {
            const index_t count = std::min(made, d_tone.size() - made);
            d_tone.segment(made, count) =
                d_tone.head(count) * std::complex<float>(std::polar(1.0, t.turn * made));
        }
        t.phase = std::fmod(t.phase + t.turn * d_tone.size(), 2 * pi);
        block += d_tone;
    }
    return { block.data(), block.size() };
}

} // namespace gr::kernelsense
