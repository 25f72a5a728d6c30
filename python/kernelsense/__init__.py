"""Is this transmitter on the air, and has anything changed, at a false-alarm rate you choose."""

from .base.flowgraphs import to_dict
from .changes.blocks import change_detector, change_monitor_c, change_monitor_f
from .changes.detector import Change, ChangeDetector, detect_changes
from .changes.monitor import monitor_changes
from .changes.segmentation import segment
from .events.blocks import event_recorder_c, event_recorder_f, gate_c, gate_f, json_logger
from .features.audio import audio_features
from .features.blocks import spectral_features_c, spectral_features_f
from .features.radio import radio_features, spectral_features
from .features.table import table_features
from .features.vectors import Features
from .features.video import video_features
from .kernelsense_python import KEYS, Kernel, Template, event_merger, fusion, theory
from .recordings.opening import read_recording
from .recordings.recording import Recording
from .recordings.source import recording_source
from .scanning.blocks import scanner_c, scanner_f
from .scanning.scanner import Transmission, scan
from .sensing.blocks import framer_c, framer_f, kftm_detector_c, kftm_detector_f, sensor_c, sensor_f
from .sensing.decisions import Decisions
from .sensing.sensor import Sensor, sense
from .simulation.radio import Transmitter, example_scene, simulated_radio
from .stats.hypothesis import TestResult, independence_test, two_sample_test
from .stats.kernels import gram, kftm_similarity
from .survey.band_plans import BAND_PLANS, Channel, band_plan
from .survey.noise import record_noise
from .survey.sweeping import sweeper
from .templates.blocks import template_learner_c, template_learner_f
from .templates.builtin import BUILTIN_TEMPLATES, builtin_templates
from .templates.learning import learn

__all__ = [
    "audio_features",
    "band_plan",
    "BAND_PLANS",
    "builtin_templates",
    "BUILTIN_TEMPLATES",
    "Change",
    "change_detector",
    "change_monitor_c",
    "change_monitor_f",
    "ChangeDetector",
    "Channel",
    "Decisions",
    "detect_changes",
    "event_merger",
    "event_recorder_c",
    "event_recorder_f",
    "example_scene",
    "Features",
    "framer_c",
    "framer_f",
    "fusion",
    "gate_c",
    "gate_f",
    "gram",
    "independence_test",
    "json_logger",
    "Kernel",
    "KEYS",
    "kftm_detector_c",
    "kftm_detector_f",
    "kftm_similarity",
    "learn",
    "monitor_changes",
    "radio_features",
    "read_recording",
    "record_noise",
    "Recording",
    "recording_source",
    "scan",
    "scanner_c",
    "scanner_f",
    "segment",
    "sense",
    "Sensor",
    "sensor_c",
    "sensor_f",
    "simulated_radio",
    "spectral_features",
    "spectral_features_c",
    "spectral_features_f",
    "sweeper",
    "table_features",
    "Template",
    "template_learner_c",
    "template_learner_f",
    "TestResult",
    "theory",
    "to_dict",
    "Transmission",
    "Transmitter",
    "two_sample_test",
    "video_features",
]
