"""How well predictions agree with readings: the scores, and what they mean."""

from .result import Validation, closed_form

__all__ = ["Validation", "closed_form"]
