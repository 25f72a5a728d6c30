#pragma once

#include <gnuradio/kernelsense/radio_timeline.h>
#include <gnuradio/kernelsense/views.h>

#include <memory>
#include <stdexcept>

namespace gr::kernelsense {

constexpr double default_pfa = 0.01;

//! Throws std::invalid_argument unless a sensor can keep to this false-alarm probability.
void require_pfa(double pfa);

//! Where a sensor learns its receiver's noise.
struct noise_source {
    enum class origin { white, recording, stream, automatic };

    origin from = origin::white;
    //! For `stream`, these are null until the sensor has collected them.
    std::shared_ptr<const sample_buffer> samples;
    std::optional<double> sample_rate;

    //! From the samples that it judges, in which the transmitter may be on from the start.
    static noise_source automatic() { return { origin::automatic, nullptr, {} }; }
    //! White Gaussian noise of unknown power, for simulations.
    static noise_source white() { return {}; }
    //! The start of the stream itself, for users who know that the band is quiet.
    static noise_source stream() { return { origin::stream, nullptr, {} }; }
    static noise_source recording(sample_view samples, std::optional<double> sample_rate = {});

    bool is_awaited() const { return from == origin::stream && !samples; }
};

//! A refusal that another noise recording could cure: this one is too short, is at another
//! rate, or holds the transmitter.
class unusable_noise : public std::invalid_argument
{
public:
    using std::invalid_argument::invalid_argument;
};

//! The most noise that a calibration reads, unless that is under `least_noise_windows`.
constexpr std::size_t most_noise_samples = std::size_t{ 1 } << 24;
constexpr std::size_t least_noise_windows = 8;
constexpr std::size_t least_default_window =
    2048; //!< a slow stream still needs bins to compare
constexpr std::size_t longest_window = std::size_t{ 1 } << 24;

//! A `calibration_effort` for one of many thresholds, whose errors average out.
constexpr double effort_for_one_of_many = 0.15;

struct sensing_settings {
    double sample_rate = 0;
    //! Samples. 0 means about 4 ms and at least 2,048, or what suits a template's symbols and
    //! bursts.
    std::size_t window = 0;
    //! Samples in the whole input, if that is known. A default window fits in it.
    std::optional<std::size_t> input_size{};
    double pfa = default_pfa;
    //! Hz of carrier offset searched each way. The default is 25 kHz or 2% of the rate,
    //! whichever is less, or 60 ppm of the centre frequency if that is more.
    std::optional<double> max_offset{};
    std::optional<double> center_frequency{};
    double settle = default_settle;
    //! Hz from the centre of the stream to that of the channel. Spectral templates only.
    double channel_offset = 0;
    //! The part of the stream to judge, in Hz from its centre, if not all of it. Likewise.
    std::optional<std::pair<double, double>> band{};
    //! Set if the noise was recorded without the antenna: up to 5 dB of smooth colour and 3 dB
    //! more level are then put down to the site, not to a transmitter.
    bool site_noise = false;
    bool deep = false;    //!< lifts the budget on the search for a known waveform
    bool explain = false; //!< fills in each decision's `evidence`
    std::uint64_t seed = 0;
    //! The share of the usual simulation that fixes a spectral threshold. Less is quicker to
    //! build, and gives `pfa` less exactly: to about 2% over its square root.
    double calibration_effort = 1;

    //! The window in samples, with the default filled in as if no template asked for more.
    std::size_t window_size() const;
    //! Throws std::invalid_argument, naming the setting, if one is out of range.
    void validate() const;
};

} // namespace gr::kernelsense
