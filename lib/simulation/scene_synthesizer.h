#pragma once

#include "base/random.h"
#include "simulation/looped_signal.h"

#include <gnuradio/kernelsense/radio_scene.h>

namespace gr::kernelsense {

//! Makes what a receiver would hear of a scene, a block of samples at a time.
class scene_synthesizer
{
public:
    explicit scene_synthesizer(const radio_scene& scene);

    //! Starts afresh: what follows depends on the scene, these settings and `stream` alone.
    void tune(double frequency, double sample_rate, bool antenna, std::uint64_t stream);
    //! The next block, which begins `time` seconds into the scene. It lasts until the next
    //! call.
    Eigen::Map<const Eigen::ArrayXcf> next(double time);

private:
    struct tone {
        double turn; //!< radians a sample
        double phase;
        double amplitude;
    };

    std::vector<bool> on_air(double time) const;
    void shape_spectrum();

    radio_scene d_scene;
    double d_frequency = 0;
    double d_sample_rate = 1;
    std::vector<bool> d_on_air;
    random_source d_random;
    fourier d_transform;
    floats d_amplitudes;
    std::vector<tone> d_tones;
    floats d_fade_in;
    floats d_tail;
    complexes d_tone;
    std::vector<std::optional<looped_signal>>
        d_loops; //!< for each transmitter, once it is heard
    std::vector<looped_signal*> d_heard;
};

} // namespace gr::kernelsense
