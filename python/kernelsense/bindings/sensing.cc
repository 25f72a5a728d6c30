#include "arrays.h"

#include <gnuradio/kernelsense/messages.h>

namespace gr::kernelsense {
namespace {

//! Decisions stay in C++ until Python asks for them as columns or as text.
struct decision_batch {
    std::vector<decision> decisions;

    template <class T, class Get>
    array<T> column(Get get) const
    {
        array<T> values(decisions.size());
        std::transform(decisions.begin(), decisions.end(), values.mutable_data(),
                       std::mem_fn(get));
        return values;
    }

    template <class Get>
    py::object words(Get get) const
    {
        std::vector<std::string> found;
        array<std::int32_t> codes(decisions.size());
        std::transform(
            decisions.begin(), decisions.end(), codes.mutable_data(), [&](const decision& d) {
                const auto code = std::find(found.begin(), found.end(), get(d)) - found.begin();
                if (code == static_cast<std::ptrdiff_t>(found.size())) {
                    found.push_back(get(d));
                }
                return code;
            });
        return py::module::import("numpy").attr("array")(found, "dtype"_a = "str")[codes];
    }

    py::dict columns() const
    {
        return py::dict("state"_a = words([](const decision& d) { return name_of(d.verdict); }),
                        "reason"_a = words([](const decision& d) { return d.reason; }),
                        "match"_a = words([](const decision& d) { return d.match; }),
                        "start"_a = column<std::int64_t>(&decision::start),
                        "length"_a = column<std::int64_t>(&decision::length),
                        "time"_a = column<double>(&decision::time),
                        "duration"_a = column<double>(&decision::duration),
                        "frequency"_a = column<double>(&decision::frequency),
                        "p_value"_a = column<double>(&decision::p_value),
                        "statistic"_a = column<double>(&decision::statistic),
                        "threshold"_a = column<double>(&decision::threshold),
                        "snr_db"_a = column<double>(&decision::snr_db),
                        "offset"_a = column<double>(&decision::offset),
                        "level_db"_a = column<double>(&decision::level_db),
                        "pilot_only"_a = column<bool>(&decision::pilot_only));
    }

    std::string json_lines() const
    {
        std::string text;
        for (const decision& d : decisions) {
            text += to_json_line(to_pdu(d)) + "\n";
        }
        return text;
    }
};

} // namespace

void bind_sensing(py::module& m)
{

    m.attr("DEFAULT_SETTLE") = default_settle;
    m.attr("MOST_NOISE_SAMPLES") = most_noise_samples;
    m.attr("LEAST_NOISE_WINDOWS") = least_noise_windows;
    m.def("same_rate", same_rate);

    py::class_<radio_mark>(m, "RadioMark")
        .def(py::init(
            [](std::uint64_t index, std::optional<std::pair<std::uint64_t, double>> time,
               std::optional<double> rate, std::optional<double> frequency, bool gap) {
                return radio_mark{ index,
                                   time ? std::optional(
                                              radio_mark::instant{ time->first, time->second })
                                        : std::nullopt,
                                   rate, frequency, gap };
            }));
    py::class_<noise_source>(m, "NoiseSource")
        .def_static("white", noise_source::white)
        .def_static("stream", noise_source::stream)
        .def_static("recording", [](const py::array& samples, std::optional<double> rate) {
            return noise_source::recording(samples_of(samples), rate);
        });

    using s = sensing_settings;
    py::class_<s>(m, "SensingSettings")
        .def(py::init<double, std::size_t, double, std::optional<double>, std::optional<double>,
                      double, double, std::optional<std::pair<double, double>>, bool,
                      std::uint64_t>())
        .def_readonly("sample_rate", &s::sample_rate)
        .def_readonly("pfa", &s::pfa)
        .def_readonly("max_offset", &s::max_offset)
        .def_property_readonly("window", &s::window_size);
    py::class_<sensing_counters>(m, "Counters")
        .def_readonly("judged", &sensing_counters::judged)
        .def_readonly("lost", &sensing_counters::lost)
        .def_readonly("samples_lost", &sensing_counters::samples_lost);
    py::class_<decision_batch>(m, "DecisionBatch")
        .def(py::init<>())
        .def("columns", &decision_batch::columns)
        .def("json_lines", &decision_batch::json_lines)
        .def("append", [](decision_batch& self, const pmt::pmt_t& pdu) {
            self.decisions.push_back(decision_from(pdu));
        });
    py::class_<stream_sensor>(m, "StreamSensor")
        .def(py::init([](std::vector<signal_template> templates, noise_source noise,
                         const s& settings, bool iq) {
            return released([&] {
                return std::make_unique<stream_sensor>(
                    sensor_setup(std::move(templates), std::move(noise), settings, iq));
            });
        }))
        .def("mark", &stream_sensor::mark)
        .def("judged", [](const stream_sensor& self) { return self.counters().judged; })
        .def("sensitivity_db", &stream_sensor::sensitivity_db, unlocked())
        .def("push", [](stream_sensor& self, const py::array& samples, decision_batch& batch) {
            released([&, view = samples_of(samples)] { self.push(view, batch.decisions); });
        });
}

} // namespace gr::kernelsense
