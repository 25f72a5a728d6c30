#pragma once

#include "arrays.h"

namespace gr::kernelsense {

//! A struct that Python makes from keywords. Fields that are left out keep their C++ defaults.
template <class Settings>
py::class_<Settings> settings_class(py::module& m, const char* name)
{
    return py::class_<Settings>(m, name).def(py::init([](const py::kwargs& given) {
        Settings settings;
        const py::object fields = py::cast(&settings, py::return_value_policy::reference);
        for (const auto& [field, value] : given) {
            py::setattr(fields, field, value);
        }
        return std::make_unique<Settings>(settings);
    }));
}

//! An enumerated field, which Python gives and reads by its name.
template <class Settings, class Enum>
void def_named(py::class_<Settings>& bound, const char* name, Enum Settings::* field,
               Enum (*named)(const std::string&))
{
    bound.def_property(
        name, [field](const Settings& self) { return name_of(self.*field); },
        [field, named](Settings& self, const std::string& text) { self.*field = named(text); });
}

} // namespace gr::kernelsense
