#pragma once

#include <gnuradio/kernelsense/change_detection.h>
#include <gnuradio/kernelsense/decision.h>
#include <gnuradio/kernelsense/scanning.h>

#include <pmt/pmt.h>

// The one vocabulary of messages, tags and JSON lines. Messages are PDUs with these keys in
// their metadata. A number that is not known is NaN in a PDU, and null in JSON.
//
// The fields of a result are listed with its struct, as in decision.h.
// These are the other keys, each with its PMT type and its meaning.
// clang-format off
#define KERNELSENSE_OTHER_KEYS(X) \
    X(state, "symbol", "present, absent, other or invalid") \
    X(change, "dict", "tag: a change's metadata, on the vector that revealed it") \
    X(channel, "symbol", "a channel's name in the band plan") \
    X(sweep, "uint64", "how many sweeps came before this one") \
    X(sensors, "uint64", "how many sensors a fused decision rests on") \
    X(event, "symbol", "on or off") \
    X(error, "symbol", "why a request was refused, or a file could not be written") \
    X(burst, "bool", "tag: true on the first sample that the gate passes of an event, and false on the last") \
    X(opened_by, "dict", "tag: the metadata of the event that opened the gate") \
    X(frame_hop, "uint64", "tag: samples between the starts of frames") \
    X(raw_tag, "tuple", "tag: (index in the raw stream, key, value) of a radio's tag") \
    X(rx_time, "tuple", "tag: (uint64 seconds, double fraction), as UHD sends it") \
    X(rx_rate, "double", "tag: S/s") \
    X(rx_freq, "double", "tag: Hz") \
    X(rx_gap, "bool", "tag: samples are missing before this one")

#define KERNELSENSE_IGNORED(...)
#define KERNELSENSE_FIELD_KEYS(X) \
    KERNELSENSE_DECISION_FIELDS(X) \
    KERNELSENSE_CHANGE_FIELDS(X, KERNELSENSE_IGNORED) \
    KERNELSENSE_BAND_FIELDS(X) \
    KERNELSENSE_TRANSMISSION_FIELDS(X, KERNELSENSE_IGNORED) \
    KERNELSENSE_COUNTER_FIELDS(X)
// clang-format on

namespace gr::kernelsense::keys {

#define KERNELSENSE_ACCESSOR(name, ...) const pmt::pmt_t& name();
KERNELSENSE_FIELD_KEYS(KERNELSENSE_ACCESSOR)
KERNELSENSE_OTHER_KEYS(KERNELSENSE_ACCESSOR)
#undef KERNELSENSE_ACCESSOR

struct entry {
    std::string name;
    std::string type;
    std::string meaning;
};

const std::vector<entry>& all();

} // namespace gr::kernelsense::keys
