"""Finding changes: as they happen, or in a whole series."""
