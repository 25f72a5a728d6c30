#include "evidence/frames/kftm.h"
#include "settings.h"

#include <gnuradio/kernelsense/messages.h>

namespace gr::kernelsense {
namespace {

//! A getter for how a template cuts its frames, which gives zero if it has none.
template <class T>
auto from_framing(T framing::* field)
{
    return [field](const signal_template& self) {
        const auto* framed = self.find<framed_feature>();
        return framed != nullptr ? framed->cut().*field : T();
    };
}

} // namespace

void bind_templates(py::module& m)
{
    using t = signal_template;
    py::class_<t>(m, "Template", "What a transmitter looks like. learn() makes one.")
        .def_readwrite("name", &t::name)
        .def_readonly("iq", &t::iq)
        .def_readonly("sample_rate", &t::sample_rate)
        .def_readonly("center_frequency", &t::center_frequency)
        .def_readonly("samples_learned", &t::samples_learned)
        .def_readwrite("roams", &t::frequency_agile,
                       "Whether it is sought anywhere in the band.")
        .def_property_readonly("centered", from_framing(&framing::centered))
        .def_property_readonly("frame", from_framing(&framing::frame))
        .def_property_readonly("hop", from_framing(&framing::hop))
        .def_property_readonly("method", [](const t& self) { return name_of(self.how()); })
        .def_property_readonly("kernel",
                               [](const t& self) {
                                   const auto* kftm = self.find<kftm_feature>();
                                   return kftm != nullptr ? std::optional(kftm->similarity())
                                                          : std::nullopt;
                               })
        .def_property_readonly("fills_band",
                               [](const t& self) { return self.shape().fills_band(); })
        .def_property_readonly(
            "center", [](const t& self) { return self.shape().center; },
            "Hz from the centre of the recording to the middle of the signal.")
        .def_property_readonly(
            "occupied", [](const t& self) { return self.shape().occupied(); },
            "The middle and the width, in Hz, of what holds 99% of the power.")
        .def_property_readonly(
            "spectrum", [](const t& self) { return to_array(self.shape().spectrum); },
            "The share of the power in each bin, lines left out.")
        .def_property_readonly("frequencies",
                               [](const t& self) {
                                   std::vector<double> centers(self.shape().spectrum.size());
                                   for (std::size_t k = 0; k < centers.size(); ++k) {
                                       centers[k] = self.shape().first_frequency +
                                                    (k + 0.5) * self.shape().bin_width;
                                   }
                                   return to_array(centers);
                               })
        .def_property_readonly(
            "lines",
            [](const t& self) {
                std::vector<std::pair<double, double>> lines;
                for (const auto& line : self.shape().lines) {
                    lines.emplace_back(line.frequency, line.power);
                }
                return lines;
            },
            "(Hz, share of the power) of each pilot or carrier.")
        .def_property_readonly("description", &t::description,
                               "A plain sentence on each feature of its waveform.")
        .def_static("check_destination", &t::check_destination, "path"_a,
                    "Raises unless save() could write there.")
        .def("save", &t::save, "path"_a)
        .def_static("load", &t::load, "path"_a)
        .def(
            "to_message", [](const t& self) { return to_pdu(self); },
            "The PDU that a detector's template port takes.")
        .def_static("from_message", template_from, "message"_a)
        .def("__repr__",
             [](const t& self) {
                 return fmt::format("<Template '{}': {}, {} at {:.10g} S/s>", self.name,
                                    name_of(self.how()), self.iq ? "IQ" : "real",
                                    self.sample_rate);
             })
        .def(py::pickle([](const t& self) { return self.to_json(); },
                        [](const std::string& text) { return t::from_json(text); }));

    m.def("standard_names", standard_names);
    m.def("standard_template", standard_template);

    auto settings = settings_class<learning_settings>(m, "LearningSettings")
                        .def_readwrite("kernel", &learning_settings::similarity)
                        .def_readwrite("centered", &learning_settings::centered)
                        .def_readwrite("frame", &learning_settings::frame)
                        .def_readwrite("hop", &learning_settings::hop)
                        .def_readwrite("frames", &learning_settings::frames)
                        .def_readwrite("center_frequency", &learning_settings::center_frequency)
                        .def_readwrite("band", &learning_settings::band)
                        .def_readwrite("name", &learning_settings::name);
    def_named(settings, "method", &learning_settings::how, method_named);
    py::class_<learner>(m, "Learner")
        .def(py::init<double, learning_settings>())
        .def("push",
             [](learner& self, const py::array& samples) {
                 released([&, view = samples_of(samples)] { self.push(view); });
             })
        .def("finish", &learner::finish, unlocked());
}

} // namespace gr::kernelsense
