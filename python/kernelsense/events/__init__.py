"""Blocks that keep results: as a log, or as the samples around them."""
