"""Figures of designs, models and fronts.

Each function returns a new `matplotlib.figure.Figure` that pyplot does not know about: save it with `savefig`, or
leave it as the last value of a notebook's cell.
"""

import lazy_loader

# On first use, so that the terminal's summary can share `words` without waiting for matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
