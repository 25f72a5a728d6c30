#include "block_class.h"
#include "settings.h"

#include <gnuradio/kernelsense/gate.h>
#include <gnuradio/kernelsense/scanner.h>

namespace gr::kernelsense {
namespace {

//! The fields of each transmission that `work` finds, as a list.
template <class Work>
py::list transmissions_of(Work work)
{
    py::list found;
    for (const transmission& t : results_of<transmission>(work)) {
        py::list fields;
#define KERNELSENSE_VALUE(name, ...) fields.append(t.name);
        KERNELSENSE_TRANSMISSION_FIELDS(KERNELSENSE_VALUE, KERNELSENSE_VALUE)
        found.append(fields);
    }
    return found;
}

} // namespace

void bind_scanning(py::module& m)
{
    m.attr("TRANSMISSION_FIELDS") = std::vector<std::string>{ KERNELSENSE_TRANSMISSION_FIELDS(
        KERNELSENSE_NAME, KERNELSENSE_NAME) };
    settings_class<scan_settings>(m, "ScanSettings")
        .def_readwrite("sample_rate", &scan_settings::sample_rate)
        .def_readwrite("false_alarms_per_hour", &scan_settings::false_alarms_per_hour)
        .def_readwrite("center_frequency", &scan_settings::center_frequency)
        .def_readwrite("settle", &scan_settings::settle)
        .def_readwrite("input_size", &scan_settings::input_size);
    py::class_<stream_scanner>(m, "StreamScanner")
        .def(py::init<scan_settings, std::vector<signal_template>, bool>(), unlocked())
        .def("counters", &stream_scanner::counters)
        .def("unjudged", &stream_scanner::unjudged)
        .def("settled", &stream_scanner::settled)
        .def("mark", &stream_scanner::mark)
        .def("push",
             [](stream_scanner& self, const py::array& samples) {
                 return transmissions_of(
                     [&, view = samples_of(samples)](auto& found) { self.push(view, found); });
             })
        .def("finish", [](stream_scanner& self) {
            return transmissions_of([&](auto& found) { self.finish(found); });
        });

    block_class<scanner, gr::sync_block>(m, "scanner")
        .def(py::init(&scanner::make), "iq"_a, "settings"_a, "templates"_a)
        .def("set_false_alarms_per_hour", &scanner::set_false_alarms_per_hour, "rate"_a,
             unlocked())
        .def("counters", &scanner::counters, unlocked());
    block_class<gate_block>(m, "gate").def(py::init(&gate_block::make), "iq"_a, "sample_rate"_a,
                                           "before"_a, "after"_a, "match"_a);
}

} // namespace gr::kernelsense
