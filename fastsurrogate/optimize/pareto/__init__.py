"""Non-dominated points: an exact filter, a quick one, and an archive that streams."""
