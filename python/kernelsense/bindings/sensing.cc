#include "events/event_test.h"
#include "noise/overload.h"
#include "settings.h"

#include <gnuradio/kernelsense/messages.h>

namespace gr::kernelsense {
namespace {

//! Decisions stay in C++ until Python asks for them as columns or as text.
struct decision_batch {
    std::vector<decision> decisions;

    template <class T>
    py::object column(T decision::* field) const
    {
        if constexpr (std::is_arithmetic_v<T>) {
            // Unsigned indices would turn into floats in NumPy's arithmetic.
            using stored =
                std::conditional_t<std::is_same_v<T, std::uint64_t>, std::int64_t, T>;
            array<stored> values(decisions.size());
            std::transform(decisions.begin(), decisions.end(), values.mutable_data(),
                           std::mem_fn(field));
            return std::move(values);
        } else if constexpr (std::is_same_v<T, std::string>) {
            return words([&](const decision& d) { return d.*field; });
        } else {
            return words([&](const decision& d) { return name_of(d.*field); });
        }
    }

    py::object words(const std::function<std::string(const decision&)>& word_of) const
    {
        std::vector<std::string> found;
        array<std::int32_t> codes(decisions.size());
        std::transform(decisions.begin(), decisions.end(), codes.mutable_data(),
                       [&](const decision& d) {
                           std::string word = word_of(d);
                           const auto code = std::ranges::find(found, word) - found.begin();
                           if (code == static_cast<std::ptrdiff_t>(found.size())) {
                               found.push_back(std::move(word));
                           }
                           return code;
                       });
        return py::module::import("numpy").attr("array")(found, "dtype"_a = "str")[codes];
    }

    py::dict columns() const
    {
        py::dict all("state"_a = column(&decision::verdict));
#define KERNELSENSE_COLUMN(name, ...) all[#name] = column(&decision::name);
        KERNELSENSE_DECISION_FIELDS(KERNELSENSE_COLUMN)
        return all;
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
    m.attr("DECISION_FIELDS") =
        std::vector<std::string>{ "state", KERNELSENSE_DECISION_FIELDS(KERNELSENSE_NAME) };
    m.attr("MOST_NOISE_SAMPLES") = most_noise_samples;
    m.attr("LEAST_NOISE_WINDOWS") = least_noise_windows;
    m.def("same_rate", same_rate);
    m.def("clipped_share",
          [](const py::array& samples) { return clipped_share(samples_of(samples)); });

    py::class_<radio_mark>(m, "RadioMark")
        .def(py::init(
                 [](std::uint64_t index, std::optional<std::pair<std::uint64_t, double>> time,
                    std::optional<double> rate, std::optional<double> frequency, bool gap) {
                     return radio_mark{ index,
                                        time ? std::optional(radio_mark::instant{
                                                   time->first, time->second })
                                             : std::nullopt,
                                        rate, frequency, gap };
                 }),
             "index"_a, "time"_a, "rate"_a, "frequency"_a, "gap"_a);
    py::class_<noise_source>(m, "NoiseSource")
        .def_static("automatic", noise_source::automatic)
        .def_static("white", noise_source::white)
        .def_static("stream", noise_source::stream)
        .def_static("recording", [](const py::array& samples, std::optional<double> rate) {
            return noise_source::recording(samples_of(samples), rate);
        });

    using s = sensing_settings;
    settings_class<s>(m, "SensingSettings")
        .def_readwrite("sample_rate", &s::sample_rate)
        .def_readwrite("pfa", &s::pfa)
        .def_readwrite("max_offset", &s::max_offset)
        .def_readwrite("center_frequency", &s::center_frequency)
        .def_readwrite("settle", &s::settle)
        .def_readwrite("channel_offset", &s::channel_offset)
        .def_readwrite("band", &s::band)
        .def_readwrite("site_noise", &s::site_noise)
        .def_readwrite("deep", &s::deep)
        .def_readwrite("explain", &s::explain)
        .def_readwrite("input_size", &s::input_size)
        .def_readwrite("seed", &s::seed)
        .def_property("window", &s::window_size,
                      [](s& self, std::size_t window) { self.window = window; });
    py::class_<sensing_counters> counters(m, "Counters");
#define KERNELSENSE_COUNTER(name, ...) counters.def_readonly(#name, &sensing_counters::name);
    KERNELSENSE_COUNTER_FIELDS(KERNELSENSE_COUNTER)
    py::class_<decision_batch>(m, "DecisionBatch")
        .def(py::init<>())
        .def("columns", &decision_batch::columns)
        .def("json_lines", &decision_batch::json_lines)
        .def("append", [](decision_batch& self, const pmt::pmt_t& pdu) {
            self.decisions.push_back(decision_from(pdu));
        });
    py::class_<event_test>(m, "EventTest")
        .def(py::init<double>(), "false_alarms_per_hour"_a)
        .def("starts_in", [](event_test& self, const decision_batch& batch) {
            decision_batch starts;
            for (const decision& d : batch.decisions) {
                if (const std::optional<decision> event = self.take(d); event && self.is_on()) {
                    starts.decisions.push_back(*event);
                }
            }
            return starts;
        });
    py::class_<stream_sensor>(m, "StreamSensor")
        .def(py::init([](std::vector<signal_template> templates, noise_source noise,
                         const s& settings, bool iq) {
            return released([&] {
                return std::make_unique<stream_sensor>(
                    sensor_setup(std::move(templates), std::move(noise), settings, iq));
            });
        }))
        .def("window", [](const stream_sensor& self) { return self.setup().window(); })
        .def("mark", &stream_sensor::mark)
        .def("judged", [](const stream_sensor& self) { return self.counters().judged; })
        .def("take_refusal", &stream_sensor::take_refusal)
        .def("sensitivity_db", &stream_sensor::sensitivity_db, unlocked())
        .def("push", [](stream_sensor& self, const py::array& samples, decision_batch& batch) {
            released([&, view = samples_of(samples)] { self.push(view, batch.decisions); });
        });
}

} // namespace gr::kernelsense
