"""What a response can be, and the scales on which responses and inputs are modelled. All families choose alike."""

from .inputs import LogChoice
from .ranges import RangeChoice
from .responses import TransformChoice

__all__ = ["LogChoice", "RangeChoice", "TransformChoice"]
