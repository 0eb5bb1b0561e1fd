"""What suggested runs achieve beside Optuna's and BoTorch's, from the same first runs, over ten seeds.

The pools come from the folder that the environment variable FASTSURROGATE_POOLS names.
"""

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pytest
import suggestion_peers
from scipy import stats
from suggestion_problems import FUNCTIONS, HELD_OUT, SEEDS, TRADE_OFFS, Formula, Function, Pool, first_runs, pools

import fastsurrogate as fs

# Regret below this is as good as none, and must not sway a geometric mean.
LEAST_REGRET = 1e-6


class Runs(NamedTuple):
    """`spent` has each number of runs after which little was said to be left to gain."""

    units: np.ndarray
    spent: list[int]


def our_runs(simulator: Formula, first: np.ndarray, steps: int, objectives: int, seed: int) -> Runs:
    """As `optuna_runs`, with the default model, which is not told whether there is noise."""
    X, Y, spent = first, np.array([simulator(unit) for unit in first]), []
    inputs, responses = [f"x{j}" for j in range(X.shape[1])], [f"y{j}" for j in range(Y.shape[1])]
    goals = {"minimize": responses[:objectives], "limits": [f"{name} <= 0" for name in responses[objectives:]]}
    for _ in range(steps):
        model = fs.GaussianProcess().fit(X, Y)
        chosen = fs.suggest(model, bounds=dict.fromkeys(inputs, (0, 1)), random_state=seed, **goals)
        spent += [len(X) for notice in chosen.attrs["notices"] if notice.code == "little-to-gain"]
        unit = chosen[inputs].to_numpy()[0]
        X, Y = np.vstack([X, unit]), np.vstack([Y, simulator(unit)])
    return Runs(X, spent)


def our_rows(pool: Pool, batch: int, seed: int) -> list[int]:
    rows, goal = pool.first_rows(seed), {"maximize" if pool.maximize else "minimize": pool.y.name}
    for _ in range(pool.steps // batch):
        model = fs.GaussianProcess().fit(pool.X.loc[rows], pool.y[rows])
        rows += fs.suggest(model, batch, candidates=pool.X, random_state=seed, **goal).index.tolist()
    return rows


def outcome(function: Function, cache: pytest.Cache) -> dict[str, float]:
    """Regret is that of the best setting that was tried, without the noise."""
    regrets, left = [], []
    for seed in SEEDS:
        ours = our_runs(function.simulator(seed), first_runs(function.inputs, seed), function.steps, 1, seed)
        theirs = suggestion_peers.on_function(cache, function, seed)
        own = function.regret(ours.units, seed)
        regrets.append([own.min(), function.regret(theirs, seed).min()])
        left += [own[:count].min() / own[:count].std() for count in ours.spent]
    logs = np.log(np.maximum(regrets, LEAST_REGRET)).T
    return {
        "ours": np.exp(logs[0].mean()),
        "Optuna": np.exp(logs[1].mean()),
        "p_worse": stats.ttest_rel(*logs, alternative="greater").pvalue,
        "notices": len(left),
        "false_notices": sum(share > 0.05 for share in left),
    }


@pytest.fixture(scope="module")
def regrets(pytestconfig: pytest.Config) -> pd.DataFrame:
    table = pd.DataFrame({one.name: outcome(one, pytestconfig.cache) for one in FUNCTIONS + HELD_OUT}).T
    print(table.assign(ratio=table["Optuna"] / table["ours"]).to_string(float_format="%.3g"))
    return table


@pytest.mark.parametrize(("functions", "which"), [(FUNCTIONS, "tuned on"), (HELD_OUT, "held out")])
def test_regret(figure: Any, regrets: pd.DataFrame, functions: list[Function], which: str) -> None:
    means = np.exp(np.log(regrets.loc[[function.name for function in functions], ["ours", "Optuna"]]).mean())
    size = f"{len(functions)} functions, {which}"
    figure("Geometric-mean regret after 30 or 40 suggestions", size, lambda: means, "", at_least=15, peer="Optuna")


def test_none_clearly_worse(figure: Any, regrets: pd.DataFrame) -> None:
    work, count = "Functions with more regret than Optuna (p < 0.05)", (regrets["p_worse"] < 0.05).sum()
    figure(work, f"of {len(regrets)}", lambda: count, "", at_most=0)


def test_little_to_gain(figure: Any, regrets: pd.DataFrame) -> None:
    work = "Notices of little to gain while the regret was over 5% of the readings' standard deviation"
    given, false = regrets[["notices", "false_notices"]].sum()
    figure(work, f"of {given:,.0f}", lambda: 100 * false / given, "%")


def test_missing_hypervolume(figure: Any, pytestconfig: pytest.Config) -> None:
    ratios = {}
    for problem in TRADE_OFFS:
        volumes = []
        for seed in SEEDS:
            first, objectives = first_runs(problem.inputs, seed), len(problem.reference)
            ours = our_runs(problem.responses, first, problem.steps, objectives, seed)
            theirs = suggestion_peers.on_trade_off(pytestconfig.cache, problem, seed)
            volumes.append([problem.hypervolume(ours.units), problem.hypervolume(theirs)])
        ratios[problem.name] = np.divide(*(problem.most_hypervolume() - np.mean(volumes, axis=0)))
    size = ", ".join(f"{name} {ratio:.2f}" for name, ratio in ratios.items())
    work = "Hypervolume missing after 20 suggestions with limits, over Optuna's"
    figure(work, size, lambda: stats.gmean(list(ratios.values())), "×", at_most=0.75)


@pytest.mark.parametrize("batch", [1, 5])
def test_pools(figure: Any, pytestconfig: pytest.Config, batch: int) -> None:
    if not (folder := os.environ.get("FASTSURROGATE_POOLS")):
        pytest.skip("FASTSURROGATE_POOLS is not set")
    gaps = {}
    for pool in pools(Path(folder)):
        ours = [pool.gaps(our_rows(pool, batch, seed))[-1] for seed in SEEDS]
        theirs = [pool.gaps(suggestion_peers.on_pool(pytestconfig.cache, pool, batch, seed))[-1] for seed in SEEDS]
        gaps[pool.name] = np.mean(ours), np.mean(theirs)
    table = pd.DataFrame(gaps, index=["ours", "BoTorch"]).T
    print(table.round(4).to_string())
    work, size = "Gap to a pool's best after 25 suggestions, over BoTorch's", f"{len(gaps)} pools, {batch} at a time"
    figure(work, size, lambda: np.divide(*table.mean()), "×", at_most=0.8)
