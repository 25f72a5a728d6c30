#pragma once

#include <pmt/pmt.h>

#include <string>
#include <vector>

// The one vocabulary of messages, tags and JSON lines. Messages are PDUs with these keys in
// their metadata. A number that is not known is NaN in a PDU, and null in JSON.
// clang-format off
#define KERNELSENSE_KEYS(X) \
    X(state, "symbol", "present, absent, other or invalid") \
    X(reason, "symbol", "why a window is other or invalid") \
    X(start, "uint64", "index in the raw stream of a window's first sample") \
    X(length, "uint64", "samples in a window") \
    X(time, "double", "s: the radio's time, or else the time since the stream began") \
    X(duration, "double", "s: how long a window lasts") \
    X(frequency, "double", "Hz: the middle of the channel") \
    X(p_value, "double", "the chance that noise alone scores as high") \
    X(statistic, "double", "the method's score") \
    X(threshold, "double", "the score that gives the requested false-alarm rate") \
    X(snr_db, "double", "dB: signal over noise, both in the whole band that is judged") \
    X(offset, "double", "Hz: the carrier's shift from where the template has it") \
    X(level_db, "double", "dB: the window's power over the noise recording's") \
    X(pilot_only, "bool", "the match rests on a lone pilot") \
    X(match, "symbol", "the name of the template that fits best") \
    X(index, "uint64", "the estimated place of a change, in the raw stream") \
    X(detected_at, "uint64", "the last sample or vector that had been seen when it was found") \
    X(bands, "vector", "the bands that changed, largest first: dictionaries of the next three") \
    X(low, "double", "Hz: a band's lower edge, absolute if the tuning is known") \
    X(high, "double", "Hz: its upper edge") \
    X(change_db, "double", "dB: how far its power rose") \
    X(change, "dict", "tag: a change's metadata, on the vector that revealed it") \
    X(channel, "symbol", "a channel's name in the band plan") \
    X(sweep, "uint64", "how many sweeps came before this one") \
    X(sensors, "uint64", "how many sensors a fused decision rests on") \
    X(event, "symbol", "on or off") \
    X(judged, "uint64", "windows or vectors judged so far") \
    X(lost, "uint64", "windows or vectors that could not be judged") \
    X(samples_lost, "uint64", "samples that the radio dropped, going by rx_time") \
    X(error, "symbol", "why a request was refused") \
    X(frame_hop, "uint64", "tag: samples between the starts of frames") \
    X(raw_tag, "tuple", "tag: (index in the raw stream, key, value) of a radio's tag") \
    X(rx_time, "tuple", "tag: (uint64 seconds, double fraction), as UHD sends it") \
    X(rx_rate, "double", "tag: S/s") \
    X(rx_freq, "double", "tag: Hz") \
    X(rx_gap, "bool", "tag: samples are missing before this one")
// clang-format on

namespace gr::kernelsense::keys {

#define KERNELSENSE_ACCESSOR(name, type, meaning) const pmt::pmt_t& name();
KERNELSENSE_KEYS(KERNELSENSE_ACCESSOR)
#undef KERNELSENSE_ACCESSOR

struct entry {
    std::string name;
    std::string type;
    std::string meaning;
};

const std::vector<entry>& all();

} // namespace gr::kernelsense::keys
