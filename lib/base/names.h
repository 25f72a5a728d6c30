#pragma once

#include "base/require.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

namespace gr::kernelsense {

//! The enumerator with this name, where `names` lists them in their order.
template <class Enum, std::size_t count>
Enum enum_named(const char* what, const std::array<const char*, count>& names,
                const std::string& name)
{
    const auto at = std::ranges::find(names, name);
    require(at != names.end(), "{} must be one of {}, not '{}'", what, fmt::join(names, ", "),
            name);
    return static_cast<Enum>(at - names.begin());
}

template <class Enum>
bool is_one_of(Enum value, std::initializer_list<Enum> choices)
{
    return std::ranges::contains(choices, value);
}

template <class Enum>
void require_one_of(const std::string& what, Enum value, std::initializer_list<Enum> choices)
{
    std::vector<std::string> names;
    for (const Enum choice : choices) {
        names.push_back(name_of(choice));
    }
    require(is_one_of(value, choices), "{} must be one of {}, not '{}'", what,
            fmt::join(names, ", "), name_of(value));
}

} // namespace gr::kernelsense
