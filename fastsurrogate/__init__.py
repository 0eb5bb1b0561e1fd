"""Surrogate models and constrained Pareto fronts from small tables of experiments."""

import lazy_loader

__version__ = "0.2.0"

# Names load on first use, as `__init__.pyi` lists them: pandas and Numba take longer to import than `--help` may.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
