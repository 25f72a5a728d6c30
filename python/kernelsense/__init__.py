"""Is this transmitter on the air, and has anything changed, at a false-alarm rate you choose."""

from .band_plans import BAND_PLANS, Channel, band_plan
from .blocks import (
    change_detector,
    change_monitor_c,
    change_monitor_f,
    event_recorder_c,
    event_recorder_f,
    framer_c,
    framer_f,
    json_logger,
    kftm_detector_c,
    kftm_detector_f,
    sensor_c,
    sensor_f,
    spectral_features_c,
    spectral_features_f,
    template_learner_c,
    template_learner_f,
)
from .builtin import BUILTIN_TEMPLATES, builtin_templates
from .changes import Change, ChangeDetector, detect_changes
from .features import Features, audio_features, radio_features, spectral_features, video_features
from .flowgraphs import to_dict
from .hypothesis import TestResult, independence_test, two_sample_test
from .kernels import gram, kftm_similarity
from .kernelsense_python import KEYS, Kernel, Template, event_merger, fusion, theory
from .learning import learn
from .monitor import monitor_changes
from .recordings.opening import read_recording
from .recordings.recording import Recording
from .recordings.source import recording_source
from .segmentation import segment
from .sensing import Decisions, Sensor, sense
from .series import table_features
from .simulation import Transmitter, example_scene, simulated_radio
from .survey import record_noise, sweeper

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
    "Transmitter",
    "two_sample_test",
    "video_features",
]
