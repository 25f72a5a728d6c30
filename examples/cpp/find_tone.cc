// Learns a carrier, and finds it 20 dB under the noise, with no flowgraph.
#include <gnuradio/kernelsense/sensing.h>

#include <iostream>
#include <random>

namespace ks = gr::kernelsense;

std::vector<std::complex<float>> tone_in_noise(double amplitude, std::size_t count,
                                               unsigned seed)
{
    std::mt19937 random(seed);
    std::normal_distribution<double> noise(0, std::sqrt(0.5));
    std::vector<std::complex<float>> samples(count);
    for (std::size_t i = 0; i < count; ++i) {
        samples[i] = std::polar(amplitude, 0.7 * i) +
                     std::complex<double>{ noise(random), noise(random) };
    }
    return samples;
}

int main()
{
    ks::sensing_settings settings;
    settings.sample_rate = 1e6;
    settings.pfa = 1e-4;

    const auto strong = tone_in_noise(10, 100'000, 1);
    ks::learner learner(settings.sample_rate, {});
    learner.push({ strong.data(), strong.size() });

    const auto quiet = tone_in_noise(0, 400'000, 2);
    const auto noise = ks::noise_source::recording({ quiet.data(), quiet.size() });
    ks::sensor_setup sensor({ learner.finish() }, noise, settings, true);

    for (const double amplitude : { 0.0, 0.1 }) {
        const auto air = tone_in_noise(amplitude, sensor.window(), 3);
        std::cout << name_of(sensor.judge({ air.data(), air.size() }).verdict) << '\n';
    }
}
