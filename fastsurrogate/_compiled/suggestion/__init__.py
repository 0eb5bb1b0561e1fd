"""The inner loops of choosing the next run: its expected improvement, and the search for the greatest."""
