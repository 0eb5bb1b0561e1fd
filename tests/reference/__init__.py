"""Slow, obvious NumPy oracles. They never import the package."""
