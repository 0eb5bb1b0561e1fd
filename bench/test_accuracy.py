"""The default Gaussian process beside BoTorch's on real tables, refitted on the same grouped folds. Not timed."""

from typing import Any

import pandas as pd
import pytest
from held_out import compared
from scipy.stats import gmean
from tables import Case


@pytest.fixture(scope="module")
def every_score(cases: list[Case], pytestconfig: pytest.Config) -> pd.DataFrame:
    scores = compared(cases, pytestconfig.cache.mkdir("peers"))
    print(scores.round(3).to_string())
    return scores


@pytest.fixture(params=["all", "tuned on", "set aside"])
def scores(request: Any, every_score: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    wanted = request.param
    chosen = every_score if wanted == "all" else every_score[every_score["set_aside"] == (wanted == "set aside")]
    if chosen.empty:
        pytest.skip(f"no table is {wanted}")
    return chosen, f"{wanted}: {len(chosen)} responses of {chosen['table'].nunique()} tables"


def test_error(figure: Any, scores: tuple[pd.DataFrame, str]) -> None:
    table, size = scores
    figure("Geometric-mean RMSE, over BoTorch's", size, lambda: gmean(table["rmse"]), "×", at_most=0.88)


def test_interval_score(figure: Any, scores: tuple[pd.DataFrame, str]) -> None:
    table, size = scores
    work = "Geometric-mean 95% interval score, over BoTorch's"
    figure(work, size, lambda: gmean(table["interval"]), "×", at_most=0.76)


def test_coverage(figure: Any, scores: tuple[pd.DataFrame, str]) -> None:
    table, size = scores
    work, size = "Held-out runs inside the 95% interval", f"{size}; BoTorch {table['peer_coverage'].mean():.0%}"
    figure(work, size, lambda: 100 * table["coverage"].mean(), "%", 97, 93.5, higher_is_better=True)


def test_impossible_values(figure: Any, scores: tuple[pd.DataFrame, str]) -> None:
    table, size = scores
    work = "Responses whose intervals reach an impossible value"
    figure(work, f"{size}; BoTorch {table['peer_impossible'].sum():.0f}", table["impossible"].sum, "", at_most=0)


def test_discounted_readings(figure: Any, scores: tuple[pd.DataFrame, str]) -> None:
    table, size = scores
    accused = table.groupby("table")["discounted"].any()
    figure("Tables with a discounted reading", size, lambda: 100 * accused.mean(), "%", at_most=10)
