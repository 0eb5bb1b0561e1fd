"""Kernel expansions: their values and slopes, and the likelihood from which they are fitted."""
