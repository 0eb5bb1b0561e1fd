"""The scale of a pass/fail response: the function is the log odds of a pass."""

from ..._arrays import Floats
from .logit import Logit


class PassFail(Logit):
    name, phrase = "pass/fail", "as the log odds of a pass"

    def placed(self, y: Floats) -> Floats:
        """An outcome has no log odds of its own, only a side: +1 for a pass, and −1 for a fail."""
        return 2 * y - 1
