#pragma once

#include <fmt/chrono.h>

#include <cmath>

namespace gr::kernelsense {

//! Whether seconds are since 1970. A radio's own clock counts from when it was switched on.
inline bool is_date(double time)
{
    constexpr double year_1990 = 631152000;
    constexpr double year_9999 = 253370764800;
    return time > year_1990 && time < year_9999;
}

//! In UTC, to the microsecond, as SigMF writes it.
inline std::string date_of(double time)
{
    constexpr long long micro = 1'000'000;
    const long long whole = std::llround(time * micro);
    return fmt::format("{:%FT%T}.{:06}Z", fmt::gmtime(static_cast<std::time_t>(whole / micro)),
                       whole % micro);
}

} // namespace gr::kernelsense
