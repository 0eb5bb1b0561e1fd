"""How Python, C and MATLAB spell an exported function."""

from .base import Language
from .c import C
from .matlab import Matlab
from .python import Python

LANGUAGES: dict[str, type[Language]] = {"python": Python, "c": C, "matlab": Matlab}
