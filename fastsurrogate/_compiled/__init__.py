"""The only code that imports Numba. Arrays, scalars and named tuples go in; no names, units or messages.

Pass C-contiguous, writable arrays: every other kind is a new signature, and so a new compilation.
"""
