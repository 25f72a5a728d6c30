#pragma once

#include <gnuradio/kernelsense/decision.h>
#include <gnuradio/kernelsense/sensing_settings.h>
#include <gnuradio/kernelsense/signal_template.h>

namespace gr::kernelsense {

class tracking_judge;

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
    //! Whether it needs no sample outside the first `length` of every `hop`.
    bool reads_only(std::size_t length, std::size_t hop) const;

    //! Moves the threshold along the null laws that it has, with no new calibration.
    void set_pfa(double pfa);
    //! Judges one whole window, and learns the noise from it. Its place and time are left for
    //! the caller to fill in.
    decision judge(sample_view window);
    //! The same for a run of whole windows, on as many threads as set_threads() allows.
    std::vector<decision> judge_each(sample_view windows);
    //! The SNR in dB at which the first template is found in nine windows of ten, steady or in
    //! Rayleigh fading. NaN for methods other than spectral.
    double sensitivity_db(bool faded) const;
    //! Forgets what it has learned from the windows so far, as it must after a retune.
    void restart_tracking();
    //! Frees the noise recording, which only a later calibration would need.
    void forget_noise() { d_noise.samples.reset(); }

private:
    std::vector<signal_template> d_templates;
    noise_source d_noise;
    sensing_settings d_settings;
    bool d_iq;
    std::size_t d_window = 0;
    std::unique_ptr<tracking_judge> d_judge; //!< null while a template or the noise is awaited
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
    /*!
     * \brief Takes the coming windows as noise. They are `invalid`, as "calibrating".
     *
     * If that noise is refused, it collects more until some is accepted. Meanwhile it judges
     * with the calibration that it had before, if any.
     */
    void calibrate();
    //! Why noise from the stream was last refused, if it has been since the last call.
    std::optional<std::string> take_refusal();
    //! Keeps a refusal for take_refusal(), and returns it as a window's reason.
    reason note_refusal(const std::string& why);
    //! Goes on with other templates, noise or settings, from the window now being filled.
    void reconfigure(sensor_setup setup);
    void set_pfa(double pfa) { d_setup.set_pfa(pfa); }

    const sensor_setup& setup() const { return d_setup; }
    double sensitivity_db(bool faded) const { return d_setup.sensitivity_db(faded); }
    sensing_counters counters() const;

private:
    struct noise_collection {
        sample_buffer samples;
        bool is_retry = false;
    };

    //! Why the window at this sample cannot be judged, if it cannot.
    reason fault(std::uint64_t start) const;
    //! Judges the first of these windows, and those after it that are alike. Returns how many.
    std::size_t judge_some(sample_view windows, std::vector<decision>& decisions);
    //! Gives the next window's decision its place and time, and moves on.
    decision placed(decision d);
    decision collect_noise(sample_view window);

    sensor_setup d_setup;
    radio_timeline d_timeline;
    sample_buffer d_partial;
    std::optional<noise_collection> d_collection;
    std::optional<std::string> d_refusal;
    std::pair<std::size_t, std::size_t> d_frames{ 1, 1 };
    std::uint64_t d_next_start = 0;
    std::optional<double> d_tuning; //!< of the last window that was judged
    sensing_counters d_counters;
};

} // namespace gr::kernelsense
