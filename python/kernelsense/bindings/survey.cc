#include "arrays.h"
#include "block_class.h"

#include <gnuradio/kernelsense/event_merger.h>
#include <gnuradio/kernelsense/event_recorder.h>
#include <gnuradio/kernelsense/fusion.h>
#include <gnuradio/kernelsense/simulated_radio.h>
#include <gnuradio/kernelsense/sweeper.h>

#include <pybind11/functional.h>

namespace gr::kernelsense {

void bind_survey(py::module& m)
{
    py::class_<channel>(m, "Channel")
        .def(py::init<std::string, double, double, std::vector<signal_template>>());
    py::class_<sweep_settings>(m, "SweepSettings")
        .def(py::init<double, std::size_t, std::size_t, std::size_t, double, double, bool,
                      double>())
        .def_property_readonly("window", &sweep_settings::window_size);
    m.def("tuning_frequencies", [](const std::vector<channel>& channels, double sample_rate) {
        std::vector<double> frequencies;
        for (const tuning& stop : plan_tunings(channels, sample_rate)) {
            frequencies.push_back(stop.frequency);
        }
        return frequencies;
    });
    block_class<sweeper, gr::sync_block>(m, "sweeper")
        .def(py::init(&sweeper::make))
        .def("sensitivity_db", &sweeper::sensitivity_db, "channel"_a, py::kw_only(),
             "faded"_a = false, unlocked());

    py::class_<transmitter>(m, "Transmitter")
        .def(py::init<signal_template, double, double, double, double>());
    py::class_<radio_scene>(m, "RadioScene")
        .def(py::init<std::vector<transmitter>, bool, double, double, double, double, bool,
                      bool, std::uint64_t>());
    block_class<simulated_radio, gr::sync_block>(m, "simulated_radio")
        .def(py::init(&simulated_radio::make))
        .def("set_center_freq", &simulated_radio::set_center_freq, "frequency"_a, unlocked())
        .def("set_samp_rate", &simulated_radio::set_samp_rate, "sample_rate"_a, unlocked())
        .def("set_gain", &simulated_radio::set_gain, "gain_db"_a, unlocked())
        .def("set_antenna_connected", &simulated_radio::set_antenna_connected, "connected"_a,
             unlocked());

    block_class<event_merger>(m, "event_merger",
                              "Turns decisions on \"in\" into on and off events on \"events\".")
        .def(py::init(&event_merger::make), "confirm"_a = 3);
    block_class<fusion>(
        m, "fusion",
        "Combines the decisions on \"in0\", \"in1\" and so on, by time and channel.")
        .def(py::init(&fusion::make), "sensors"_a, py::kw_only(), "pfa"_a = 0.01,
             "patience"_a = 2.0, "slot"_a = 0.0);
    block_class<event_recorder, gr::sync_block>(m, "event_recorder")
        .def(py::init(&event_recorder::make));
}

} // namespace gr::kernelsense
