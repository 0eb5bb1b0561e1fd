"""Optimal designs beside pyoptex and the classical ones, and space-filling designs beside SciPy."""

from typing import Any

import numpy as np
import pydoe
import pytest
from design_peers import AS_GOOD, PROBLEMS, Problem, pyoptex_design
from pandas import DataFrame
from scipy.spatial.distance import pdist
from scipy.stats import qmc

import fastsurrogate as fs


@pytest.mark.parametrize("problem", PROBLEMS, ids=str)
def test_variance_beside_pyoptex(figure: Any, problem: Problem) -> None:
    def measure() -> tuple[float, float]:
        return problem.mean_variance(fs.design(**problem.arguments())), problem.mean_variance(pyoptex_design(problem))

    figure("I-optimal design, mean prediction variance", str(problem), measure, "σ²", at_least=AS_GOOD, peer="pyoptex")


@pytest.mark.parametrize("factors", [3, 4, 5, 6])
@pytest.mark.parametrize("name", ["face-centred composite", "Box-Behnken"])
def test_variance_beside_the_classical_design(figure: Any, name: str, factors: int) -> None:
    pattern = pydoe.bbdesign(factors) if name == "Box-Behnken" else pydoe.ccdesign(factors, (0, 3), face="faced")
    problem = Problem(factors, len(pattern))

    def measure() -> tuple[float, float]:
        sheets = fs.design(**problem.arguments()), DataFrame(pattern, columns=problem.names)
        return problem.mean_variance(sheets[0]), problem.mean_variance(sheets[1])

    figure("I-optimal design, mean prediction variance", str(problem), measure, "σ²", at_least=AS_GOOD, peer=name)


@pytest.mark.parametrize(("inputs", "runs"), [(2, 12), (6, 40), (15, 80)])
@pytest.mark.parametrize("measure", ["centred discrepancy", "least distance"])
def test_spread(figure: Any, measure: str, inputs: int, runs: int) -> None:
    factors, by_distance = {f"x{k}": (0, 1) for k in range(inputs)}, measure == "least distance"

    def spread(points: np.ndarray) -> float:
        return pdist(points).min() if by_distance else qmc.discrepancy(points)

    def both(seed: int) -> tuple[float, float]:
        ours = fs.design(factors, runs, kind="space-filling", random_state=seed).to_numpy()
        return spread(ours), spread(qmc.LatinHypercube(inputs, optimization="random-cd", rng=seed).random(runs))

    figure(
        f"Space-filling design, {measure}",
        f"{inputs} factors, {runs} runs, mean of 3 seeds",
        lambda: np.mean([both(seed) for seed in range(3)], axis=0),
        "",
        at_least=1,
        peer="SciPy",
        higher_is_better=by_distance,
    )
