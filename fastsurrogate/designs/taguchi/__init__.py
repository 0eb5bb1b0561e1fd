"""Taguchi's method: plan few runs with an orthogonal array, then rank the factors by signal-to-noise ratio."""

from .analysis import Analysis, analyze
from .planning import design

__all__ = ["Analysis", "analyze", "design"]
