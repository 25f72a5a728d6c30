#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

namespace gr::kernelsense {

//! The samples and the band that a message tells of.
struct event_span {
    static constexpr std::uint64_t unknown_end = std::numeric_limits<std::uint64_t>::max();
    //! What the message that opens an event shares with the one that closes it: a
    //! transmission's start and emitter, or no start and a channel's frequency.
    using identity = std::pair<std::uint64_t, double>;

    std::uint64_t start = 0;
    std::uint64_t end = 0;
    double low = NAN; //!< Hz
    double high = NAN;
    identity id{};
    bool is_transmission = false;

    bool is_open() const { return end == unknown_end; }
};

} // namespace gr::kernelsense
