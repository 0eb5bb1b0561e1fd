"""All that touches Numba's internals: compiling, caching, vector types, and calls into LAPACK."""
