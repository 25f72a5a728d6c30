"""The simulated radio."""
