"""Learning templates, and the built-in ones."""
