"""Figures of designs, models and fronts.

Each function returns a new `matplotlib.figure.Figure` that pyplot does not know about: save it with `savefig`, or
leave it as the last value of a notebook's cell.
"""

from .accuracy import comparison, measured_vs_predicted, residuals, tradeoff
from .effects import main_effects, relevance
from .fronts import front, front_3d
from .maps import contours
from .tables import augmentation, signal_to_noise

__all__ = [
    "augmentation",
    "comparison",
    "contours",
    "front",
    "front_3d",
    "main_effects",
    "measured_vs_predicted",
    "relevance",
    "residuals",
    "signal_to_noise",
    "tradeoff",
]
