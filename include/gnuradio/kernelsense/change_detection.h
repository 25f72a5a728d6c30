#pragma once

#include <gnuradio/kernelsense/kernel.h>
#include <gnuradio/kernelsense/radio_timeline.h>

#include <cmath>
#include <memory>

namespace gr::kernelsense {

//! A band whose power changed. Its edges are in Hz, and absolute where the tuning is known.
struct band_change {
    double low;
    double high;
    double change_db;
};

struct change_event {
    std::uint64_t index = 0;       //!< the estimated first changed vector or sample
    std::uint64_t detected_at = 0; //!< the last one that had been seen
    std::uint64_t length = 0;      //!< of the window that saw it
    double statistic = NAN;
    double threshold = NAN;
    double time = NAN;
    double frequency = NAN;
    std::vector<band_change> bands;
};

struct change_settings {
    std::size_t window = 64;       //!< the longest; shorter ones are watched too
    std::string statistic = "mmd"; //!< or any other of two_sample_test()
    double run_length = 10'000;    //!< the mean number of vectors between false alarms
    std::optional<kernel> similarity;
    //! Gives each coordinate the same spread. By default that is done if there is no
    //! `similarity`, and one spread is ten times another.
    std::optional<bool> standardize;
};

/*!
 * \brief Compares the latest vectors with those before them, and calibrates itself.
 *
 * It can fire once it has seen `learning_vectors`. Vectors with NaN or infinity are passed
 * over.
 */
class sliding_detector
{
public:
    static constexpr std::size_t learning_vectors = 96;

    sliding_detector(std::size_t dimensions, const change_settings& settings);
    sliding_detector(sliding_detector&&) noexcept;
    sliding_detector& operator=(sliding_detector&&) noexcept;
    ~sliding_detector();

    //! Learns from vectors that are known to hold no change, and that are not counted.
    void calibrate(rows_view<double> reference);
    void push(rows_view<float> vectors, std::vector<change_event>& events);
    void push(rows_view<double> vectors, std::vector<change_event>& events);
    //! Counts vectors that cannot be trusted, without looking at them.
    void skip(std::size_t count);
    //! Forgets the past, and reports no change for it.
    void restart();
    void set_run_length(double run_length);

    std::uint64_t judged() const;
    std::uint64_t lost() const;
    //! The biased squared MMD between the last `window` vectors and the rest of those in view,
    //! under the kernel in use. Tests compare it with a fresh computation.
    double distance(std::size_t window) const;

private:
    class engine;
    std::unique_ptr<engine> d_engine;
};

struct monitor_settings {
    double sample_rate = 0;
    double false_alarms_per_hour = 1;
    double least_change_db = 0.5; //!< smaller changes are drift
    std::optional<double> center_frequency;
    double settle = default_settle;
};

//! Watches a radio stream's spectrum on time scales from 128 samples to minutes.
class spectrum_monitor
{
public:
    spectrum_monitor(const monitor_settings& settings, bool iq);
    ~spectrum_monitor();

    void mark(const radio_mark& m);
    //! An event comes up to 4,096 samples after its detection, which are used to measure it.
    void push(sample_view samples, std::vector<change_event>& events);
    //! Gives the events that were still being measured when the stream ended.
    void finish(std::vector<change_event>& events);
    void set_false_alarms_per_hour(double rate);

    std::uint64_t judged() const; //!< spectra
    std::uint64_t lost() const;
    std::uint64_t samples_lost() const;

private:
    class engine;
    std::unique_ptr<engine> d_engine;
};

} // namespace gr::kernelsense
