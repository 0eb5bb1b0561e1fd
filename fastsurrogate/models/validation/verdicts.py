"""What a validation's figures mean, in words."""

import math

from ..._settings import in_prose
from ...notices import Notice

# A model whose held-out R² is under this has shown nothing that the mean does not.
UNINFORMATIVE = 0.05
_GRADES = ((0.9, "well"), (0.7, "fairly well"), (0.4, "only roughly"), (UNINFORMATIVE, "poorly"))
# An outcome is a draw from its probability, so even the true probabilities leave much of it unexplained.
_PASS_FAIL_GRADES = ((0.6, "well"), (0.4, "fairly well"), (0.2, "only roughly"), (UNINFORMATIVE, "poorly"))
# 95% intervals are too narrow if they hold less than this share, and so few would happen by chance this seldom.
_LEAST_COVERAGE, _CHANCE = 0.9, 0.05


def verdict(name: str, score: float, figure: str, is_constant: bool, is_pass_fail: bool) -> str:
    if is_constant:
        return f"{name} is the same in every run, so nothing shows what would change it."
    if math.isnan(score):
        return f"{name} has no reading to be judged by."
    if score < UNINFORMATIVE:
        return (
            f"The model predicts {name} no better than the mean of the runs does ({figure}). "
            f"Do not rely on what it recommends for {name}."
        )
    grade = next(words for least, words in (_PASS_FAIL_GRADES if is_pass_fail else _GRADES) if score >= least)
    return f"{name} is predicted {grade} ({figure})."


def narrow_intervals(name: str, held: int, count: int) -> list[Notice]:
    """A notice if the intervals held significantly too few of the readings."""
    if held >= _LEAST_COVERAGE * count or sum(_binomial(k, count, 0.95) for k in range(held + 1)) >= _CHANCE:
        return []
    text = f"The 95% intervals of {name} held only {held} of {count} readings, so they are too narrow."
    return [Notice("narrow-intervals", text, warns=True)]


def unchecked_curvature(rows: str, names: list[str]) -> Notice:
    return Notice(
        "unchecked-curvature",
        f"Only the setting of {rows} shows how {in_prose(names)} curve{'s' * (len(names) == 1)}, so leaving it out "
        "tests a different design. It is not scored, and no other run confirms the curve.",
    )


def _binomial(successes: int, count: int, chance: float) -> float:
    ways = math.lgamma(count + 1) - math.lgamma(successes + 1) - math.lgamma(count - successes + 1)
    return math.exp(ways + successes * math.log(chance) + (count - successes) * math.log1p(-chance))
