#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stdexcept>

namespace gr::kernelsense {

//! Refuses bad input. The message should name the cause and what is needed.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args)
{
    throw std::invalid_argument(fmt::format(message, std::forward<Args>(args)...));
}

template <class... Args>
void require(bool holds, fmt::format_string<Args...> message, Args&&... args)
{
    if (!holds) {
        refuse(message, std::forward<Args>(args)...);
    }
}

} // namespace gr::kernelsense
