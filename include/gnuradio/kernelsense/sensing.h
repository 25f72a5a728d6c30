#pragma once

#include <gnuradio/kernelsense/radio_timeline.h>
#include <gnuradio/kernelsense/signal_template.h>

#include <cmath>
#include <memory>

namespace gr::kernelsense {

enum class state { absent, present, other, invalid };

std::string name_of(state s);

//! The verdict on one window. keys.h gives each field's unit. What is unknown is NaN.
struct decision {
    state verdict = state::invalid;
    std::string reason; //!< why it is `other` or `invalid`
    std::uint64_t start = 0;
    std::uint64_t length = 0;
    double time = NAN;
    double duration = NAN;
    double frequency = NAN;
    double p_value = NAN;
    double statistic = NAN;
    double threshold = NAN;
    double snr_db = NAN;
    double offset = NAN;
    double level_db = NAN;
    bool pilot_only = false;
    std::string match; //!< the name of the template that fits best
};

//! Where a sensor learns what its receiver sounds like with the transmitter off.
struct noise_source {
    enum class origin { white, recording, stream };

    origin from = origin::white;
    std::shared_ptr<const sample_buffer> samples;
    std::optional<double> sample_rate;

    //! White Gaussian noise of unknown power, for simulations.
    static noise_source white() { return {}; }
    //! The start of the stream itself, for users who know that the band is quiet.
    static noise_source stream() { return { origin::stream, nullptr, {} }; }
    static noise_source recording(sample_view samples, std::optional<double> sample_rate = {});
};

//! The most noise that a calibration reads, unless that is under `least_noise_windows`.
constexpr std::size_t most_noise_samples = std::size_t{ 1 } << 24;
constexpr std::size_t least_noise_windows = 8;
constexpr std::size_t longest_window = std::size_t{ 1 } << 24;

struct sensing_settings {
    double sample_rate = 0;
    std::size_t window = 0; //!< samples; 0 means about 4 ms, and at least 2,048
    double pfa = 0.01;
    //! Hz searched each way. The default is 25 kHz or 2% of the rate, whichever is less, or
    //! 60 ppm of the centre frequency if that is more.
    std::optional<double> max_offset;
    std::optional<double> center_frequency;
    double settle = default_settle;
    //! Hz from the centre of the stream to that of the channel. Spectral templates only.
    double channel_offset = 0;
    //! The part of the stream to judge, in Hz from its centre, if not all of it. Likewise.
    std::optional<std::pair<double, double>> band;
    //! Set if the noise was recorded without the antenna: smooth colour and up to 3 dB more
    //! level are then put down to the site, not to a transmitter.
    bool site_noise = false;
    std::uint64_t seed = 0;
    //! The share of the usual simulation that fixes a spectral threshold. Less is quicker to
    //! build, and gives `pfa` less exactly: to about 2% over its square root.
    double calibration_effort = 1;

    //! The window in samples, with the default filled in.
    std::size_t window_size() const;
};

struct sensing_counters {
    std::uint64_t judged = 0;       //!< windows that were present, absent or other
    std::uint64_t lost = 0;         //!< windows that were invalid
    std::uint64_t samples_lost = 0; //!< dropped by the radio, going by its time tags
};

class window_judge;

//! Templates, noise and settings, with the calibration that they give. Slow to build.
class sensor_setup
{
public:
    sensor_setup(std::vector<signal_template> templates, noise_source noise,
                 const sensing_settings& settings, bool iq);
    sensor_setup(sensor_setup&&) noexcept;
    sensor_setup& operator=(sensor_setup&&) noexcept;
    ~sensor_setup();

    const std::vector<signal_template>& templates() const { return d_templates; }
    const noise_source& noise() const { return d_noise; }
    const sensing_settings& settings() const { return d_settings; }
    bool iq() const { return d_iq; }
    std::size_t window() const { return d_window; }

    //! Judges one whole window, leaving its place and time for the caller to fill in.
    decision judge(sample_view window);
    //! The same for a run of whole windows, on as many threads as set_threads() allows.
    std::vector<decision> judge_each(sample_view windows);
    //! The SNR in dB at which the first template is found in nine windows of ten, steady or in
    //! Rayleigh fading. NaN for methods other than spectral.
    double sensitivity_db(bool faded);
    //! Frees the noise recording, which only a later calibration would need.
    void forget_noise() { d_noise.samples.reset(); }

private:
    std::vector<signal_template> d_templates;
    noise_source d_noise;
    sensing_settings d_settings;
    bool d_iq;
    std::size_t d_window = 0;
    std::unique_ptr<window_judge> d_judge;
    std::vector<std::unique_ptr<window_judge>> d_deputies; //!< for further threads
};

//! Cuts a stream into windows and judges them. Functions, blocks and commands all run this.
class stream_sensor
{
public:
    explicit stream_sensor(sensor_setup setup);

    //! Appends a decision for each window that `samples` completes.
    void push(sample_view samples, std::vector<decision>& decisions);
    void mark(const radio_mark& m) { d_timeline.mark(m); }
    //! Says that only the first `length` samples in every `hop` are real, as behind a framer.
    void skip_frames(std::size_t length, std::size_t hop) { d_frames = { length, hop }; }
    //! Takes the coming windows as noise. They are `invalid`, with the reason "calibrating".
    void calibrate();
    //! Goes on with other templates, noise or settings, from the window now being filled.
    void reconfigure(sensor_setup setup);

    const sensor_setup& setup() const { return d_setup; }
    double sensitivity_db(bool faded) { return d_setup.sensitivity_db(faded); }
    sensing_counters counters() const;

private:
    //! Why the next window cannot be judged, or "".
    std::string fault() const;
    //! Gives the next window's decision its place and time, and moves on.
    decision placed(decision d);
    std::string learn_noise(sample_view window);

    sensor_setup d_setup;
    radio_timeline d_timeline;
    sample_buffer d_partial;
    std::optional<sample_buffer> d_live_noise;
    std::pair<std::size_t, std::size_t> d_frames{ 1, 1 };
    std::uint64_t d_next_start = 0;
    sensing_counters d_counters;
};

} // namespace gr::kernelsense
