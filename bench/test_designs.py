"""The time to plan an optimal design, beside pyoptex."""

from typing import Any

import pytest
from design_peers import AS_GOOD, PROBLEMS, Problem, pyoptex_design
from pandas import DataFrame

import fastsurrogate as fs


@pytest.mark.parametrize("problem", PROBLEMS, ids=str)
def test_optimal_design_time(race: Any, problem: Problem) -> None:
    def as_good(ours: DataFrame, theirs: DataFrame) -> bool:
        return problem.mean_variance(theirs) >= AS_GOOD * problem.mean_variance(ours)

    peers = {"pyoptex": lambda: pyoptex_design(problem)}
    race("I-optimal design", str(problem), lambda: fs.design(**problem.arguments()), peers, as_good, target=2)
