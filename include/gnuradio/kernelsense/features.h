#pragma once

#include <gnuradio/kernelsense/kernel.h>

#include <cstdint>
#include <memory>

// What a template is made of.
namespace gr::kernelsense {

enum class method { spectral, ftm, kftm, energy, mme, agm };

std::string name_of(method m);
method method_named(const std::string& name);

struct learning_settings {
    method how = method::spectral;
    std::optional<kernel> similarity; //!< for kftm; the default is kernel::polynomial()
    bool centered = false;
    std::size_t frame = 32;   //!< N of the KFTM paper's experiments
    std::size_t hop = 0;      //!< 0 means `frame`
    std::size_t frames = 625; //!< its M: the training frames that a kftm template keeps
    std::optional<double> center_frequency;
    std::string name;
    //! The part of the recording that holds the signal, in Hz from its centre, if others are in
    //! it.
    std::optional<std::pair<double, double>> band{};
};

//! What a template says apart from its features.
struct template_header {
    std::string name;
    bool iq = true;
    double sample_rate = 0;
    std::optional<double> center_frequency;
    std::uint64_t samples_learned = 0;
    std::optional<double>
        burst; //!< s: how long its transmissions last, if they were seen to end
    bool frequency_agile = false; //!< it may be anywhere in the band, as a microphone may
};

//! A transmitter's PSD, cleaned of the receiver that recorded it. Its powers sum to one.
struct signature {
    struct line {
        double frequency; //!< Hz from the centre of the recording
        double power;
    };
    enum class outline {
        rounded,    //!< narrow or peaked, so that one window may cover only part of it
        flat_top,   //!< wide and level: every window covers its whole width
        fills_band, //!< no edge was in view, so only its ripple is known
    };

    double first_frequency = 0; //!< Hz, the lower edge of the first bin
    double bin_width = 0;       //!< Hz
    std::vector<float> spectrum;
    std::vector<line> lines; //!< pilots and carriers, strongest first
    double center = 0;       //!< Hz, the middle of the signal
    outline form = outline::rounded;

    bool fills_band() const { return form == outline::fills_band; }
    //! The middle and the width, in Hz, of what holds 99% of the power.
    std::pair<double, double> occupied() const;
};

//! One kind of evidence for a transmitter, as it was learned. It never changes once made.
class feature;
using feature_ptr = std::shared_ptr<const feature>;

} // namespace gr::kernelsense
