"""The inner loops of searches: distances from the runs, and steps downhill."""
