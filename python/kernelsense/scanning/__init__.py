"""Listing everything that is on the air."""
