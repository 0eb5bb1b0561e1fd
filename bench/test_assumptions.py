"""How often the defaults assume too much of real tables. Nothing here is timed."""

import warnings
from collections.abc import Callable

import pandas as pd
import pytest
from tables import Case

import fastsurrogate as fs


@pytest.fixture(scope="module")
def assumed(cases: list[Case]) -> pd.DataFrame:
    rows = []
    for case in cases:
        with warnings.catch_warnings(action="ignore", category=fs.SurrogateWarning):
            model = fs.ResponseSurface(degree=1).fit(case.X, case.y)
        has_ceiling = model.ranges_[str(case.y.name)][1] is not None
        is_wild = any(notice.code == "wild-input" for notice in model.notices_)
        rows.append((case.table, case.kind in ("percent", "binary"), has_ceiling, is_wild))
    table = pd.DataFrame(rows, [case.name for case in cases], ["table", "is_share", "has_ceiling", "is_wild"])
    print(table[(table["is_share"] != table["has_ceiling"]) | table["is_wild"]].to_string())
    return table


def test_wild_inputs(figure: Callable[..., None], assumed: pd.DataFrame) -> None:
    accused = assumed.groupby("table")["is_wild"].any()
    size = f"{len(accused)} tables"
    figure("Real tables in which an input is called wild", size, lambda: 100 * accused.mean(), "%", at_most=5)


def test_shares(figure: Callable[..., None], assumed: pd.DataFrame) -> None:
    found = assumed["has_ceiling"][assumed["is_share"]]
    if found.empty:
        pytest.skip("these tables have no response that is labelled a share")
    size = f"{len(found)} responses, model-labelled"
    figure("Shares that get a ceiling", size, lambda: 100 * found.mean(), "%", at_least=75, higher_is_better=True)


def test_other_responses(figure: Callable[..., None], assumed: pd.DataFrame) -> None:
    capped = assumed["has_ceiling"][~assumed["is_share"]]
    size = f"{len(capped)} responses, model-labelled"
    figure("Other responses that get a ceiling", size, lambda: 100 * capped.mean(), "%", at_most=10)
