"""Gram matrices and hypothesis tests."""
