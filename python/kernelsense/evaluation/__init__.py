"""Measuring the detectors: on a signal and a noise, and on the papers' experiments."""
