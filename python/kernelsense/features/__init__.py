"""Vectors that describe radio, sound, video and tables."""
