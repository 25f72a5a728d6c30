"""Is this transmitter on the air, and has anything changed, at a false-alarm rate you choose."""

from .blocks import (
    change_detector, change_monitor_c, change_monitor_f, spectral_features_c, spectral_features_f, framer_c, framer_f, json_logger, kftm_detector_c, kftm_detector_f, sensor_c, sensor_f, template_learner_c, template_learner_f,
)
from .changes import Change, ChangeDetector, detect_changes, monitor_changes, spectral_features
from .flowgraphs import to_dict
from .hypothesis import TestResult, independence_test, two_sample_test
from .kernels import gram, kftm_similarity
from .kernelsense_python import KEYS, Kernel, Template, theory
from .recordings.opening import read_recording
from .recordings.recording import Recording
from .recordings.source import recording_source
from .sensing import Decisions, Sensor, learn, sense

__all__ = [name for name in dir() if not name.startswith("_")]
