#include "arrays.h"
#include "base/date.h"
#include "base/output_file.h"

#include <pybind11/functional.h>

namespace gr::kernelsense {

void bind_outputs(py::module& m)
{
    using path = std::filesystem::path;
    py::class_<file_kind>(m, "FileKind")
        .def(py::init<std::string, decltype(file_kind::recognises)>(), "name"_a, "recognises"_a)
        .def("check", [](const file_kind& self, const path& to) { check_output(to, self); });
    py::class_<draft_file>(m, "Draft")
        .def(py::init<path, file_kind>())
        .def("write", &draft_file::write)
        .def("commit", &draft_file::commit)
        .def("commit_with", &draft_file::commit_with)
        .def("discard", &draft_file::discard);
    m.def("head_of", [](const path& file) { return py::bytes(head_of(file)); });
    m.def("date_of", [](double time) {
        return is_date(time) ? std::optional(date_of(time)) : std::nullopt;
    });
    m.def("append_lines", append_lines, unlocked());
}

} // namespace gr::kernelsense
