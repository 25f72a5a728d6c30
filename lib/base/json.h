#pragma once

#include <nlohmann/json.hpp>

#include <optional>

namespace gr::kernelsense {

using json = nlohmann::json;

inline json or_null(std::optional<double> value) { return value ? json(*value) : json(); }

inline std::optional<double> if_given(const json& value)
{
    return value.is_null() ? std::nullopt : std::optional(value.get<double>());
}

//! On one line. Bytes that are not UTF-8, as in some file names, are replaced.
template <class Json>
std::string text_of(const Json& value)
{
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

} // namespace gr::kernelsense
