"""Whether a transmitter is on the air, window by window."""
