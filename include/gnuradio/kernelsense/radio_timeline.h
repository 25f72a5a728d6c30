#pragma once

#include <gnuradio/kernelsense/reason.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

namespace gr::kernelsense {

//! What a radio says of one sample: the content of rx_time, rx_rate and rx_freq.
struct radio_mark {
    struct instant {
        std::uint64_t seconds;
        double fraction;
    };

    std::uint64_t index = 0;
    std::optional<instant> time;
    std::optional<double> rate;
    std::optional<double> frequency;
    bool gap = false; //!< samples are known to be missing just before this one
};

//! Seconds after a retune in which samples may still come from the old frequency.
constexpr double default_settle = 0.01;

/*!
 * \brief Follows a radio's marks, to date its samples and tell which stretches are broken.
 *
 * The UHD source sends the same three tags at start, after an overflow and after a retune, so
 * the event is found by comparing their values with what the sample count predicts.
 */
class radio_timeline
{
public:
    radio_timeline(double sample_rate, std::optional<double> frequency, double settle);

    //! Marks must come in order, and before their samples are asked about.
    void mark(const radio_mark& m);
    //! Why samples [start, end) cannot be judged together, if they cannot.
    reason fault(std::uint64_t start, std::uint64_t end) const;
    //! The first sample of each unbroken stretch of [start, end).
    std::vector<std::uint64_t> unbroken_stretches(std::uint64_t start, std::uint64_t end) const;
    //! The radio's time, or seconds of stream if it never gave one.
    double time_at(std::uint64_t index) const;
    double rate_at(std::uint64_t index) const { return at(index).rate.value_or(d_sample_rate); }
    std::optional<double> frequency_at(std::uint64_t index) const;
    //! Frees what is known of samples before `index`.
    void forget_before(std::uint64_t index);
    //! The rate at which samples can be judged, and the settling time for later retunes.
    void expect(double sample_rate, double settle);
    //! How many the radio has dropped. That is unknown if it gives no time, or if a gap has no
    //! time on both its sides.
    std::optional<std::uint64_t> samples_lost() const;

private:
    struct stretch {
        std::uint64_t start = 0;
        radio_mark::instant time{ 0, 0 };
        bool radio_time = false;
        std::optional<double> rate;
        std::optional<double> frequency;
        bool radio_frequency = false;
        cause broken_by = cause::none; //!< at its start
        std::uint64_t settled_at = 0;  //!< the first sample to trust
    };

    const stretch& at(std::uint64_t index) const;

    double d_sample_rate;
    double d_settle;
    std::deque<stretch> d_stretches;
    std::uint64_t d_samples_lost = 0;
    bool d_gap_awaits_time = false;
    bool d_gap_before_any_time = false;
};

//! Whether two sample rates agree as closely as a radio's rounding allows.
bool same_rate(double a, double b);
//! Whether a radio's tuning is the one that was asked for, as closely as it can manage.
bool same_tuning(double actual, double requested, double sample_rate);

} // namespace gr::kernelsense
