#include "dsp/spectrogram.h"
#include "settings.h"

#include <gnuradio/kernelsense/change_detection.h>
#include <gnuradio/kernelsense/hypothesis_tests.h>
#include <gnuradio/kernelsense/messages.h>

namespace gr::kernelsense {
namespace {

void bind_tests(py::module& m)
{
    auto bound = settings_class<test_options>(m, "TestOptions")
                     .def_readwrite("kernel", &test_options::similarity)
                     .def_readwrite("gamma", &test_options::gamma)
                     .def_readwrite("nu", &test_options::nu)
                     .def_readwrite("resamples", &test_options::resamples)
                     .def_readwrite("seed", &test_options::seed);
    def_named(bound, "statistic", &test_options::statistic, statistic_named);
    def_named(bound, "calibration", &test_options::calibration, calibration_named);
    py::class_<test_result>(m, "TestResult")
        .def_readonly("statistic", &test_result::statistic)
        .def_readonly("p_value", &test_result::p_value)
        .def_readonly("details", &test_result::details);
    m.def("two_sample_test",
          [](const array<double>& x, const array<double>& y, const test_options& options) {
              return released([&, a = rows_of(x), b = rows_of(y)] {
                  return two_sample_test(a, b, options);
              });
          });
    m.def("two_sample_test_on_gram",
          [](const array<double>& gram, std::size_t first_size, const test_options& options) {
              return released(
                  [&, k = rows_of(gram)] { return two_sample_test(k, first_size, options); });
          });
    m.def("independence_test", [](const array<double>& x, const array<double>& y,
                                  const test_options& options, bool precomputed) {
        return released([&, a = rows_of(x), b = rows_of(y)] {
            return independence_test(a, b, options, precomputed);
        });
    });
}

} // namespace

void bind_change(py::module& m)
{
    bind_tests(m);
    m.attr("LEARNING_VECTORS") = sliding_detector::learning_vectors;
    m.attr("CHANGE_FIELDS") = std::vector<std::string>{ KERNELSENSE_CHANGE_FIELDS(
        KERNELSENSE_NAME, KERNELSENSE_NAME) };
    py::class_<change_event>(m, "ChangeEvent").def("to_message", [](const change_event& event) {
        return to_pdu(event);
    });
    auto settings = settings_class<change_settings>(m, "ChangeSettings")
                        .def_readwrite("window", &change_settings::window)
                        .def_readwrite("run_length", &change_settings::run_length)
                        .def_readwrite("kernel", &change_settings::similarity)
                        .def_readwrite("standardize", &change_settings::standardize);
    def_named(settings, "statistic", &change_settings::statistic, statistic_named);
    py::class_<sliding_detector>(m, "SlidingDetector")
        .def(py::init<std::size_t, change_settings>())
        .def("calibrate",
             [](sliding_detector& self, const array<double>& reference) {
                 released([&, rows = rows_of(reference)] { self.calibrate(rows); });
             })
        .def("push",
             [](sliding_detector& self, const py::array& vectors) {
                 return with_rows(vectors, [&](auto rows) {
                     return results_of<change_event>(
                         [&](auto& events) { self.push(rows, events); });
                 });
             })
        .def("watched", &sliding_detector::watched)
        .def("lost", &sliding_detector::lost)
        .def("distance", &sliding_detector::distance);

    settings_class<monitor_settings>(m, "MonitorSettings")
        .def_readwrite("sample_rate", &monitor_settings::sample_rate)
        .def_readwrite("false_alarms_per_hour", &monitor_settings::false_alarms_per_hour)
        .def_readwrite("least_change_db", &monitor_settings::least_change_db)
        .def_readwrite("center_frequency", &monitor_settings::center_frequency)
        .def_readwrite("settle", &monitor_settings::settle);
    py::class_<spectrum_monitor>(m, "SpectrumMonitor")
        .def(py::init<monitor_settings, bool>())
        .def("judged", &spectrum_monitor::judged)
        .def("lost", &spectrum_monitor::lost)
        .def("unjudged", &spectrum_monitor::unjudged)
        .def("watched", &spectrum_monitor::watched)
        .def("mark", &spectrum_monitor::mark)
        .def("push",
             [](spectrum_monitor& self, const py::array& samples) {
                 return results_of<change_event>([&, view = samples_of(samples)](auto& events) {
                     self.push(view, events);
                 });
             })
        .def("finish", [](spectrum_monitor& self) {
            return results_of<change_event>([&](auto& events) { self.finish(events); });
        });

    m.def("power_spectra", [](const py::array& samples, std::size_t bins, std::size_t average) {
        const sample_view view = samples_of(samples);
        array<float> out({ count_spectra(view, bins, average), bins });
        released([&, rows = out.mutable_data()] { power_spectra(view, bins, average, rows); });
        return out;
    });
}

} // namespace gr::kernelsense
