// Every default stands in C++. Python's signatures and the command's options read them here.
#include "arrays.h"

#include <gnuradio/kernelsense/change_detector.h>
#include <gnuradio/kernelsense/event_recorder.h>
#include <gnuradio/kernelsense/fusion.h>
#include <gnuradio/kernelsense/gate.h>
#include <gnuradio/kernelsense/json_logger.h>
#include <gnuradio/kernelsense/radio_scene.h>
#include <gnuradio/kernelsense/scanning.h>
#include <gnuradio/kernelsense/segmentation.h>
#include <gnuradio/kernelsense/spectral_features.h>
#include <gnuradio/kernelsense/survey.h>
#include <gnuradio/kernelsense/template_learner.h>

namespace gr::kernelsense {

void bind_defaults(py::module& m)
{
    const py::object group = py::module::import("types").attr("SimpleNamespace");
    m.attr("DEFAULT") = group(
        "sensing"_a = sensing_settings(), "learning"_a = learning_settings(),
        "change"_a = change_settings(), "monitor"_a = monitor_settings(),
        "test"_a = test_options(), "segment"_a = segment_settings(),
        "sweep"_a = sweep_settings(), "scene"_a = radio_scene(),
        "transmitter"_a = transmitter(),
        "independence_statistic"_a = name_of(default_independence_statistic),
        "learner"_a = group("seconds"_a = template_learner::default_seconds,
                            "at_start"_a = template_learner::default_at_start),
        "features"_a = group("bins"_a = spectral_features::default_bins,
                             "average"_a = spectral_features::default_average),
        "change_detector"_a = group("sample_rate"_a = change_detector::default_sample_rate),
        "logger"_a = group("producers"_a = json_logger::default_producers),
        "merger"_a = group("false_alarms_per_hour"_a = default_false_alarms_per_hour),
        "scan"_a = scan_settings(),
        "gate"_a = group("before"_a = gate_block::default_before,
                         "after"_a = gate_block::default_after),
        "fusion"_a = group("pfa"_a = default_pfa, "patience"_a = fusion::default_patience,
                           "slot"_a = fusion::default_slot),
        "recorder"_a = group("before"_a = event_recorder::default_before,
                             "after"_a = event_recorder::default_after,
                             "most"_a = event_recorder::default_most));
}

} // namespace gr::kernelsense
