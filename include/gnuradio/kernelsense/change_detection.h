#pragma once

#include <gnuradio/kernelsense/decision.h>
#include <gnuradio/kernelsense/hypothesis_tests.h>
#include <gnuradio/kernelsense/radio_timeline.h>

#include <memory>
#include <vector>

namespace gr::kernelsense {

// As in decision.h. SHARED is for the keys whose meaning a decision's list gives.
// clang-format off
#define KERNELSENSE_BAND_FIELDS(X) \
    X(low, double, NAN, "Hz: a band's lower edge, absolute if the tuning is known") \
    X(high, double, NAN, "Hz: its upper edge") \
    X(change_db, double, NAN, "dB: how far its power rose")

#define KERNELSENSE_CHANGE_FIELDS(X, SHARED) \
    X(index, std::uint64_t, 0, "the estimated place of a change, in the raw stream") \
    X(detected_at, std::uint64_t, 0, "the last sample or vector that had been seen when it was found") \
    SHARED(length, std::uint64_t, 0, "of the window that saw it") \
    SHARED(statistic, double, NAN, "of that window") \
    SHARED(threshold, double, NAN, "which the statistic passed") \
    SHARED(time, double, NAN, "of `index`") \
    SHARED(frequency, double, NAN, "the radio's tuning") \
    X(bands, std::vector<band_change>, {}, "the bands that changed, largest first: dictionaries of the next three")
// clang-format on

//! A band whose power changed.
struct band_change {
    KERNELSENSE_BAND_FIELDS(KERNELSENSE_MEMBER)
};

struct change_event {
    KERNELSENSE_CHANGE_FIELDS(KERNELSENSE_MEMBER, KERNELSENSE_MEMBER)
};

struct change_settings {
    std::size_t window = 64; //!< the longest; shorter ones are watched too
    test_statistic statistic = default_two_sample_statistic;
    double run_length = 10'000; //!< the mean number of vectors between false alarms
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
    //! The vectors that could have raised an alarm: those judged once it had learned. While
    //! this is zero, the lack of events says nothing.
    std::uint64_t watched() const;
    //! The biased squared MMD between the last `window` vectors and the rest of those in view,
    //! under the kernel in use. Tests compare it with a fresh computation.
    double distance(std::size_t window) const;

private:
    class engine;
    std::unique_ptr<engine> d_engine;
};

struct monitor_settings {
    double sample_rate = 0;
    double false_alarms_per_hour = default_false_alarms_per_hour;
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

    //! The first sample and the end of each stretch that the latest push could not judge.
    const std::vector<std::pair<std::uint64_t, std::uint64_t>>& unjudged() const;
    std::uint64_t judged() const; //!< spectra
    std::uint64_t lost() const;
    std::uint64_t watched() const;
    std::optional<std::uint64_t> samples_lost() const;
    sensing_counters counters() const { return { judged(), lost(), samples_lost() }; }

private:
    class engine;
    std::unique_ptr<engine> d_engine;
};

} // namespace gr::kernelsense
