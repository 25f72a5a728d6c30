#include "arrays.h"
#include "blocks/radio_tags.h"

#include <gnuradio/kernelsense/framer.h>
#include <gnuradio/kernelsense/json_logger.h>
#include <gnuradio/kernelsense/kftm_detector.h>
#include <gnuradio/kernelsense/messages.h>
#include <gnuradio/kernelsense/template_learner.h>

namespace gr::kernelsense {
namespace {

template <class Block, class... Bases>
using block_class = py::class_<Block, Bases..., gr::block, gr::basic_block, std::shared_ptr<Block>>;

} // namespace

void bind_blocks(py::module& m)
{
    py::dict vocabulary;
    for (const keys::entry& key : keys::all()) { vocabulary[key.name.c_str()] = py::make_tuple(key.type, key.meaning); }
    m.attr("KEYS") = vocabulary;
    m.def("to_json_line", to_json_line);
    m.def("tags_of", tags_of);

    block_class<framer, gr::sync_decimator, gr::sync_block>(m, "framer").def(py::init(&framer::make));
    block_class<json_logger>(m, "json_logger").def(py::init(&json_logger::make));
    block_class<template_learner, gr::sync_block>(m, "template_learner")
        .def(py::init(&template_learner::make))
        .def("learn", &template_learner::learn, "Starts learning from the samples that come next.")
        .def("learned", &template_learner::learned, "The last template that it learned, or None.");
    block_class<kftm_detector, gr::sync_block>(m, "kftm_detector")
        .def(py::init(&kftm_detector::make))
        .def("_set_templates", &kftm_detector::set_templates, unlocked())
        .def("_set_noise", &kftm_detector::set_noise, unlocked())
        .def("_set_window", &kftm_detector::set_window, unlocked())
        .def("set_pfa", &kftm_detector::set_pfa, "pfa"_a, unlocked())
        .def("set_max_offset", &kftm_detector::set_max_offset, "max_offset"_a, unlocked())
        .def("set_sample_rate", &kftm_detector::set_sample_rate, "sample_rate"_a, unlocked())
        .def("calibrate", &kftm_detector::calibrate, unlocked(), "Takes the coming windows as noise.")
        .def("settings", &kftm_detector::settings, unlocked())
        .def("counters", &kftm_detector::counters, unlocked());
}

} // namespace gr::kernelsense
