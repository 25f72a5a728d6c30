#pragma once

#include <gnuradio/kernelsense/decision.h>
#include <gnuradio/kernelsense/radio_timeline.h>
#include <gnuradio/kernelsense/signal_template.h>

namespace gr::kernelsense {

// As in change_detection.h.
// clang-format off
#define KERNELSENSE_TRANSMISSION_FIELDS(X, SHARED) \
    SHARED(start, std::uint64_t, 0, "its first sample") \
    SHARED(length, std::uint64_t, 0, "in samples") \
    SHARED(time, double, NAN, "of `start`") \
    SHARED(duration, double, NAN, "s") \
    SHARED(frequency, double, NAN, "the middle of its band: absolute if the tuning is known, or else from the centre") \
    SHARED(bandwidth, double, NAN, "Hz that hold 99% of its power") \
    SHARED(snr_db, double, NAN, "in its own band, over its whole length") \
    X(emitter, std::uint64_t, 0, "a number, from 1, that is shared by transmissions that look alike") \
    SHARED(match, std::string, {}, "the template that names it, if any does") \
    X(ongoing, bool, false, "the transmission has not ended, and will be reported again when it has")
// clang-format on

//! A burst, a keyed message, or a signal that stays on.
struct transmission {
    KERNELSENSE_TRANSMISSION_FIELDS(KERNELSENSE_MEMBER, KERNELSENSE_MEMBER)
};

struct scan_settings {
    double sample_rate = 0;
    double false_alarms_per_hour = default_false_alarms_per_hour;
    std::optional<double> center_frequency;
    double settle = default_settle;
    //! Samples in the whole input, if that is known, so that the templates' windows fit in it.
    std::optional<std::size_t> input_size;
};

/*!
 * \brief Lists everything that is on the air, with no template and no recording of the noise.
 *
 * A transmission is reported when it has ended, so they do not come in order of their starts.
 * A long one is also reported soon after it begins, as `ongoing`.
 */
class stream_scanner
{
public:
    //! The `templates` only put names to what is found.
    stream_scanner(const scan_settings& settings, const std::vector<signal_template>& templates,
                   bool iq);
    ~stream_scanner();

    void mark(const radio_mark& m);
    void push(sample_view samples, std::vector<transmission>& found);
    //! Judges the last samples, and ends whatever is still on.
    void finish(std::vector<transmission>& found);
    void set_false_alarms_per_hour(double rate);

    //! The first sample and the end of each stretch that the latest call could not judge.
    const std::vector<std::pair<std::uint64_t, std::uint64_t>>& unjudged() const;
    //! Whatever ended before this sample has been reported.
    std::uint64_t settled() const;
    //! It counts samples.
    sensing_counters counters() const;

private:
    class engine;
    std::unique_ptr<engine> d_engine;
};

} // namespace gr::kernelsense
