#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <stdexcept>

namespace gr::kernelsense {

//! Refuses bad input. The message should name the cause and what is needed.
template <class Error = std::invalid_argument, class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args)
{
    throw Error(fmt::format(message, std::forward<Args>(args)...));
}

template <class Error = std::invalid_argument, class... Args>
void require(bool holds, fmt::format_string<Args...> message, Args&&... args)
{
    if (!holds) {
        refuse<Error>(message, std::forward<Args>(args)...);
    }
}

inline void require_sample_rate(double sample_rate)
{
    require(std::isfinite(sample_rate) && sample_rate > 0,
            "sample_rate must be positive, not {}", sample_rate);
}

inline void require_probability(double pfa)
{
    require(pfa > 0 && pfa < 1, "pfa must lie between 0 and 1, not {}", pfa);
}

inline void require_false_alarms(double per_hour)
{
    require(per_hour >= 1e-6 && per_hour <= 1e9,
            "false_alarms_per_hour must be from 1e-6 to 1e9, not {}", per_hour);
}

inline void require_settle(double settle)
{
    require(settle >= 0 && settle <= 60, "settle must be from 0 to 60 s, not {}", settle);
}

} // namespace gr::kernelsense
