#pragma once

#include <gnuradio/kernelsense/kernel.h>

#include <cstdint>
#include <filesystem>

namespace gr::kernelsense {

enum class method { spectral, ftm, kftm, energy, mme, agm };

std::string name_of(method m);
method method_named(const std::string& name);

//! A transmitter's spectrum, cleaned of the receiver that recorded it. Its powers sum to one.
struct signature {
    struct line {
        double frequency; //!< Hz from the centre of the recording
        double power;
    };

    double first_frequency = 0; //!< Hz, the lower edge of the first bin
    double bin_width = 0;       //!< Hz
    std::vector<float> spectrum;
    std::vector<line> lines; //!< pilots and carriers, strongest first
    double center = 0;       //!< Hz, the middle of the signal
    bool fills_band = false; //!< no edge was in view, so only the ripple says anything
    bool flat_top = false;   //!< every window of it covers its whole width
    bool roams = false;      //!< it may be anywhere in the band, as a wireless microphone may
};

struct learning_settings {
    method how = method::spectral;
    std::optional<kernel> similarity; //!< for kftm; the default is polynomial(2, 1)
    bool centered = false;
    std::size_t frame = 32;
    std::size_t hop = 0;      //!< 0 means `frame`
    std::size_t frames = 625; //!< M, the training frames that a kftm template keeps
    std::optional<double> center_frequency;
    std::string name;
};

//! What a transmitter looks like. docs/reference.md describes the file.
struct signal_template {
    std::string name;
    method how = method::spectral;
    bool iq = true;
    double sample_rate = 0;
    std::optional<double> center_frequency;
    std::uint64_t samples_learned = 0;
    signature shape; //!< every method has one: it tells noise from the transmitter

    // The methods that work on frames, after scaling each window to unit power:
    kernel similarity = kernel::linear();
    bool centered = false;
    std::size_t frame = 0;
    std::size_t hop = 0;
    std::vector<float> frames;   //!< rows of `frame` samples
    std::vector<double> weights; //!< one for each row

    //! Throws std::invalid_argument, with the reason, if the fields contradict each other.
    void validate() const;
    std::string to_json() const;
    static signal_template from_json(const std::string& text);
    //! Replaces the file in one step, so that a reader never sees half of it.
    void save(const std::filesystem::path& path) const;
    static signal_template load(const std::filesystem::path& path);
};

//! Learns from a stream of any length in bounded memory, by keeping its loudest stretches.
class learner
{
public:
    learner(double sample_rate, learning_settings settings);

    void push(sample_view samples);
    //! Throws std::invalid_argument if the samples are too few or hold no signal.
    signal_template finish() const;

private:
    struct stretch {
        sample_buffer samples;
        double power = 0;
    };

    double d_sample_rate;
    learning_settings d_settings;
    std::vector<stretch> d_stretches;
};

} // namespace gr::kernelsense
