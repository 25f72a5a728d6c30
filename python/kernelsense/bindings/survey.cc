#include "block_class.h"
#include "settings.h"

#include <gnuradio/kernelsense/event_merger.h>
#include <gnuradio/kernelsense/event_recorder.h>
#include <gnuradio/kernelsense/fusion.h>
#include <gnuradio/kernelsense/simulated_radio.h>
#include <gnuradio/kernelsense/sweeper.h>

#include <pybind11/functional.h>

namespace gr::kernelsense {

void bind_survey(py::module& m)
{
    settings_class<channel>(m, "Channel")
        .def_readwrite("name", &channel::name)
        .def_readwrite("frequency", &channel::frequency)
        .def_readwrite("width", &channel::width)
        .def_readwrite("templates", &channel::templates);
    settings_class<sweep_settings>(m, "SweepSettings")
        .def_readwrite("sample_rate", &sweep_settings::sample_rate)
        .def_readwrite("windows", &sweep_settings::windows)
        .def_readwrite("sweeps", &sweep_settings::sweeps)
        .def_readwrite("pfa", &sweep_settings::pfa)
        .def_readwrite("settle", &sweep_settings::settle)
        .def_readwrite("tagged", &sweep_settings::tagged)
        .def_readwrite("patience", &sweep_settings::patience)
        .def_readwrite("seed", &sweep_settings::seed)
        .def_property("window", &sweep_settings::window_size,
                      [](sweep_settings& self, std::size_t window) { self.window = window; });
    m.def("tuning_frequencies", [](const std::vector<channel>& channels, double sample_rate) {
        std::vector<double> frequencies;
        for (const tuning& stop : plan_tunings(channels, sample_rate)) {
            frequencies.push_back(stop.frequency);
        }
        return frequencies;
    });
    block_class<sweeper, gr::sync_block>(m, "sweeper")
        .def(py::init(&sweeper::make), "channels"_a, "settings"_a, "noise"_a)
        .def("sensitivity_db", &sweeper::sensitivity_db, "channel"_a, py::kw_only(),
             "faded"_a = false, unlocked());

    settings_class<transmitter>(m, "Transmitter")
        .def_readwrite("waveform", &transmitter::waveform)
        .def_readwrite("frequency", &transmitter::frequency)
        .def_readwrite("snr_db", &transmitter::snr_db)
        .def_readwrite("width", &transmitter::width)
        .def_readwrite("period", &transmitter::period)
        .def("send", [](transmitter& self, const py::array& samples, double sample_rate) {
            self.samples = noise_source::recording(samples_of(samples)).samples;
            self.sample_rate = sample_rate;
        });
    settings_class<radio_scene>(m, "RadioScene")
        .def_readwrite("transmitters", &radio_scene::transmitters)
        .def_readwrite("antenna", &radio_scene::antenna)
        .def_readwrite("site_noise_db", &radio_scene::site_noise_db)
        .def_readwrite("tuning_error_ppm", &radio_scene::tuning_error_ppm)
        .def_readwrite("settle", &radio_scene::settle)
        .def_readwrite("overflow_interval", &radio_scene::overflow_interval)
        .def_readwrite("flaws", &radio_scene::flaws)
        .def_readwrite("obeys", &radio_scene::obeys)
        .def_readwrite("seed", &radio_scene::seed);
    block_class<simulated_radio, gr::sync_block>(m, "simulated_radio")
        .def(py::init(&simulated_radio::make), "scene"_a, "sample_rate"_a, "center_frequency"_a)
        .def("set_center_freq", &simulated_radio::set_center_freq, "frequency"_a, unlocked())
        .def("set_samp_rate", &simulated_radio::set_samp_rate, "sample_rate"_a, unlocked())
        .def("set_gain", &simulated_radio::set_gain, "gain_db"_a, unlocked())
        .def("set_antenna_connected", &simulated_radio::set_antenna_connected, "connected"_a,
             unlocked());

    block_class<event_merger>(m, "event_merger",
                              "Turns decisions on \"in\" into on and off events on \"events\", "
                              "by a sequential test, or else after `confirm` windows in a row.")
        .def(py::init(&event_merger::make), "confirm"_a = py::none(), py::kw_only(),
             "false_alarms_per_hour"_a = default_false_alarms_per_hour);
    block_class<fusion>(
        m, "fusion",
        "Combines the decisions on \"in0\", \"in1\" and so on, by time and channel.")
        .def(py::init(&fusion::make), "sensors"_a, py::kw_only(), "pfa"_a = default_pfa,
             "patience"_a = fusion::default_patience, "slot"_a = fusion::default_slot);
    block_class<event_recorder, gr::sync_block>(m, "event_recorder")
        .def(py::init(&event_recorder::make), "iq"_a, "folder"_a, "sample_rate"_a, "before"_a,
             "after"_a, "most"_a);
}

} // namespace gr::kernelsense
