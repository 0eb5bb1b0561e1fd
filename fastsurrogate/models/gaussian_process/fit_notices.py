"""What a Gaussian process tells of its own fit."""

from collections.abc import Iterator

import pandas as pd

from ..._settings import in_prose
from ...notices import Notice
from ..surrogate import Surrogate
from .posterior import Posterior

_MOST_SHOWN = 5


def outlier_table(surrogate: Surrogate[Posterior]) -> pd.DataFrame:
    found: list[tuple[object, str, float, float]] = []
    for position, response in enumerate(surrogate.responses):
        labels = surrogate.training.labels[response.discounted_rows]
        found += zip(labels, [response.name] * len(labels), *_measured_and_expected(surrogate, position), strict=True)
    table = pd.DataFrame(found, columns=["row", "response", "measured", "expected"])
    return table.astype({"measured": float, "expected": float})


def _measured_and_expected(surrogate: Surrogate[Posterior], position: int) -> tuple[list[float], list[float]]:
    response = surrogate.responses[position]
    expected = response.transform.inverse(response.function.readings(response.function.discounted))
    return surrogate.training.measured[position, response.discounted_rows].tolist(), expected.tolist()


def fit_notices(surrogate: Surrogate[Posterior]) -> Iterator[Notice]:
    training = surrogate.training
    for position, response in enumerate(surrogate.responses):
        if training.censoring is not None and abs(response.training.censoring_of(position).mean()) == 1:
            yield Notice(
                "only-bounds",
                f"Every reading of {response.name} is a bound on the same side, so nothing shows how far beyond the "
                "bounds it lies. Do not rely on its predictions.",
                warns=True,
            )
        if len(rows := response.discounted_rows):
            measured, expected = (one[:_MOST_SHOWN] for one in _measured_and_expected(surrogate, position))
            more = ", …" * (len(rows) > _MOST_SHOWN)
            yield Notice(
                "outlier",
                f"{response.name} in {training.name_rows(rows)} is {', '.join(f'{one:g}' for one in measured)}{more}, "
                f"where the other runs give {', '.join(f'{one:.3g}' for one in expected)}{more}, and was discounted. "
                'Check it; if it is right, fit with outliers="keep" (--keep-outliers).',
                warns=True,
            )
    if inputs := sorted({position for one in surrogate.responses for position in one.function.two_valued.tolist()}):
        names = [training.factors.names[position] for position in inputs]
        yield Notice(
            "two-values",
            f"{in_prose(names)} {'was' if len(names) == 1 else 'were'} run at two values only, which cannot show "
            "curvature. Intervals between those values allow for it; a run in the middle would narrow them.",
        )
