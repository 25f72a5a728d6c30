#include "arrays.h"

#include <gnuradio/kernelsense/messages.h>

namespace gr::kernelsense {

void bind_templates(py::module& m)
{
    using t = signal_template;
    py::class_<t>(m, "Template", "What a transmitter looks like. learn() makes one.")
        .def_readwrite("name", &t::name)
        .def_readonly("iq", &t::iq)
        .def_readonly("sample_rate", &t::sample_rate)
        .def_readonly("center_frequency", &t::center_frequency)
        .def_readonly("samples_learned", &t::samples_learned)
        .def_readonly("centered", &t::centered)
        .def_readonly("frame", &t::frame)
        .def_readonly("hop", &t::hop)
        .def_property_readonly("method", [](const t& self) { return name_of(self.how); })
        .def_property_readonly("kernel",
                               [](const t& self) {
                                   return self.how == method::kftm || self.how == method::ftm
                                              ? std::optional(self.similarity)
                                              : std::nullopt;
                               })
        .def_property_readonly("fills_band",
                               [](const t& self) { return self.shape.fills_band; })
        .def_property(
            "roams", [](const t& self) { return self.shape.roams; },
            [](t& self, bool roams) { self.shape.roams = roams; },
            "Whether it is sought anywhere in the band.")
        .def_property_readonly(
            "center", [](const t& self) { return self.shape.center; },
            "Hz from the centre of the recording to the middle of the signal.")
        .def_property_readonly(
            "spectrum", [](const t& self) { return to_array(self.shape.spectrum); },
            "The share of the power in each bin, lines left out.")
        .def_property_readonly("frequencies",
                               [](const t& self) {
                                   std::vector<double> centers(self.shape.spectrum.size());
                                   for (std::size_t k = 0; k < centers.size(); ++k) {
                                       centers[k] = self.shape.first_frequency +
                                                    (k + 0.5) * self.shape.bin_width;
                                   }
                                   return to_array(centers);
                               })
        .def_property_readonly(
            "lines",
            [](const t& self) {
                std::vector<std::pair<double, double>> lines;
                for (const auto& line : self.shape.lines) {
                    lines.emplace_back(line.frequency, line.power);
                }
                return lines;
            },
            "(Hz, share of the power) of each pilot or carrier.")
        .def("save", &t::save, "path"_a)
        .def_static("load", &t::load, "path"_a)
        .def(
            "to_message", [](const t& self) { return to_pdu(self); },
            "The PDU that a detector's template port takes.")
        .def_static("from_message", template_from, "message"_a)
        .def("__repr__",
             [](const t& self) {
                 return fmt::format("<Template '{}': {}, {} at {:.10g} S/s>", self.name,
                                    name_of(self.how), self.iq ? "IQ" : "real",
                                    self.sample_rate);
             })
        .def(py::pickle([](const t& self) { return self.to_json(); },
                        [](const std::string& text) { return t::from_json(text); }));

    py::class_<learning_settings>(m, "LearningSettings")
        .def(py::init<>())
        .def(py::init([](const std::string& how, std::optional<kernel> k, bool centered,
                         std::size_t frame, std::size_t hop, std::size_t frames,
                         std::optional<double> frequency, std::string name) {
            return learning_settings{
                method_named(how), k, centered, frame, hop, frames, frequency, std::move(name)
            };
        }));
    py::class_<learner>(m, "Learner")
        .def(py::init<double, learning_settings>())
        .def("push",
             [](learner& self, const py::array& samples) {
                 released([&, view = samples_of(samples)] { self.push(view); });
             })
        .def("finish", &learner::finish, unlocked());
}

} // namespace gr::kernelsense
