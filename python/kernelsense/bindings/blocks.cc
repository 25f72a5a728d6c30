#include "arrays.h"
#include "block_class.h"
#include "blocks/radio_tags.h"

#include <gnuradio/kernelsense/change_detector.h>
#include <gnuradio/kernelsense/change_monitor.h>
#include <gnuradio/kernelsense/framer.h>
#include <gnuradio/kernelsense/json_logger.h>
#include <gnuradio/kernelsense/kftm_detector.h>
#include <gnuradio/kernelsense/messages.h>
#include <gnuradio/kernelsense/spectral_features.h>
#include <gnuradio/kernelsense/template_learner.h>

namespace gr::kernelsense {

void bind_blocks(py::module& m)
{
    py::dict vocabulary;
    for (const keys::entry& key : keys::all()) {
        vocabulary[key.name.c_str()] = py::make_tuple(key.type, key.meaning);
    }
    m.attr("KEYS") = vocabulary;
    m.def("to_json_line", to_json_line);
    m.def("tags_of", tags_of);
    m.def("is_in_a_flowgraph", [](const gr::basic_block& block) {
        return block.weak_from_this().use_count() > 1; // Python holds one
    });
    m.def("is_block_thread_stopping", &boost::this_thread::interruption_requested);
    m.def("payload_of", [](const pmt::pmt_t& pdu) {
        const pmt::pmt_t payload = pmt::cdr(pdu);
        return py::bytes(static_cast<const char*>(pmt::blob_data(payload)),
                         pmt::blob_length(payload));
    });

    block_class<framer, gr::sync_decimator, gr::sync_block>(m, "framer")
        .def(py::init(&framer::make), "iq"_a, "length"_a, "hop"_a);
    block_class<spectral_features, gr::sync_decimator, gr::sync_block>(m, "spectral_features")
        .def(py::init(&spectral_features::make), "iq"_a, "bins"_a, "average"_a);
    block_class<change_detector, gr::sync_block>(m, "change_detector")
        .def(py::init([](std::size_t vlen, const change_settings& settings,
                         const std::optional<array<double>>& reference, double sample_rate,
                         double settle) {
                 return change_detector::make(
                     vlen, settings, reference ? rows_of(*reference) : rows_view<double>(),
                     sample_rate, settle);
             }),
             "vlen"_a, "settings"_a, "reference"_a, "sample_rate"_a, "settle"_a)
        .def("set_run_length", &change_detector::set_run_length, "run_length"_a, unlocked())
        .def("counters", &change_detector::counters, unlocked());
    block_class<change_monitor, gr::sync_block>(m, "change_monitor")
        .def(py::init(&change_monitor::make), "iq"_a, "settings"_a)
        .def("set_false_alarms_per_hour", &change_monitor::set_false_alarms_per_hour, "rate"_a,
             unlocked())
        .def("counters", &change_monitor::counters, unlocked());
    block_class<json_logger>(m, "json_logger")
        .def(py::init(&json_logger::make), "path"_a, "producers"_a);
    block_class<template_learner, gr::sync_block>(m, "template_learner")
        .def(py::init(&template_learner::make), "iq"_a, "sample_rate"_a, "settings"_a,
             "samples"_a, "path"_a, "at_start"_a, "vlen"_a)
        .def("learn", &template_learner::learn,
             "Starts learning from the samples that come next.")
        .def("learned", &template_learner::learned,
             "The last template that it learned, or None.");
    block_class<kftm_detector, gr::sync_block>(m, "kftm_detector")
        .def(py::init(&kftm_detector::make), "iq"_a, "templates"_a, "noise"_a, "settings"_a,
             "vlen"_a)
        .def("_set_templates", &kftm_detector::set_templates, unlocked())
        .def("_set_noise", &kftm_detector::set_noise, unlocked())
        .def("_set_window", &kftm_detector::set_window, unlocked())
        .def("set_pfa", &kftm_detector::set_pfa, "pfa"_a, unlocked())
        .def("set_max_offset", &kftm_detector::set_max_offset, "max_offset"_a, unlocked())
        .def("set_sample_rate", &kftm_detector::set_sample_rate, "sample_rate"_a, unlocked())
        .def("calibrate", &kftm_detector::calibrate, unlocked(),
             "Takes the coming windows as noise.")
        .def("settings", &kftm_detector::settings, unlocked())
        .def("counters", &kftm_detector::counters, unlocked());
}

} // namespace gr::kernelsense
