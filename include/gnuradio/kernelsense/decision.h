#pragma once

#include <gnuradio/kernelsense/reason.h>

#include <cmath>
#include <cstdint>
#include <optional>

namespace gr::kernelsense {

enum class state { absent, present, other, invalid };

std::string name_of(state s);

constexpr double default_false_alarms_per_hour = 1;

// A line of such a list is a struct's member, a message key, a JSON field and a Python
// attribute. Its columns are the name, the type, the value while unknown, and the meaning.
// clang-format off
#define KERNELSENSE_DECISION_FIELDS(X) \
    X(reason, kernelsense::reason, {}, "why a window is other or invalid") \
    X(start, std::uint64_t, 0, "index in the raw stream of a window's first sample") \
    X(length, std::uint64_t, 0, "samples in a window") \
    X(time, double, NAN, "s: the radio's time, or else the time since the stream began") \
    X(duration, double, NAN, "s: how long a window lasts") \
    X(frequency, double, NAN, "Hz: the middle of the channel") \
    X(p_value, double, NAN, "the chance that noise alone scores as high") \
    X(statistic, double, NAN, "the method's score") \
    X(threshold, double, NAN, "the score that gives the requested false-alarm rate") \
    X(snr_db, double, NAN, "dB: signal over noise, both in the whole band that is judged") \
    X(offset, double, NAN, "Hz: the carrier's shift from where the template has it") \
    X(carrier, double, NAN, "Hz: the middle of the matched signal, from the centre if the tuning is not known") \
    X(bandwidth, double, NAN, "Hz that hold 99% of a signal's power") \
    X(lead, std::uint64_t, 0, "samples of a window before its signal came on, where that shows") \
    X(trail, std::uint64_t, 0, "samples of it after the signal went off, likewise") \
    X(level_db, double, NAN, "dB: the window's power over the noise recording's") \
    X(sensitivity_db, double, NAN, "dB: the SNR at which nine such windows in ten find the transmitter") \
    X(clipped, double, NAN, "the share of I and Q values that an overload clipped") \
    X(pilot_only, bool, false, "the match rests on a lone pilot") \
    X(confirmed, bool, false, "the transmitter's own waveform was seen") \
    X(match, std::string, {}, "the name of the template that fits best") \
    X(detail, std::string, {}, "what the waveform told, such as a mode or a cell's identity") \
    X(evidence, std::string, {}, "what each kind of evidence said, if explain is set")

#define KERNELSENSE_COUNTER_FIELDS(X) \
    X(judged, std::uint64_t, 0, "windows or vectors judged so far") \
    X(lost, std::uint64_t, 0, "windows or vectors that could not be judged") \
    X(samples_lost, std::optional<std::uint64_t>, {}, "samples that the radio dropped, if rx_time tells how many")
// clang-format on

#define KERNELSENSE_MEMBER(name, type, unknown, ...) type name = unknown;

//! The verdict on one window.
struct decision {
    state verdict = state::invalid; //!< its key is `state`
    KERNELSENSE_DECISION_FIELDS(KERNELSENSE_MEMBER)
};

struct sensing_counters {
    KERNELSENSE_COUNTER_FIELDS(KERNELSENSE_MEMBER)
};

} // namespace gr::kernelsense
