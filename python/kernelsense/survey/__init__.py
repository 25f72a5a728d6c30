"""Sweeping a band plan, and reporting on it."""

from .sweeping import sweep_graph, sweeper

__all__ = ["sweep_graph", "sweeper"]
