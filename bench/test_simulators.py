"""The default Gaussian process on noise-free functions, beside egobox, SMT and scikit-learn. Not timed."""

from typing import Any

import accuracy_peers
import numpy as np
import pandas as pd
import pytest
from held_out import Z95
from scipy.stats import gmean
from simulators import SIMULATORS

import fastsurrogate as fs

pytestmark = pytest.mark.filterwarnings("ignore::fastsurrogate.SurrogateWarning")

PEERS = {"egobox": accuracy_peers.egobox, "SMT": accuracy_peers.smt, "scikit-learn": accuracy_peers.scikit_learn}
OURS = {"default": {}, "noise_std=0": {"noise_std": 0}}
SEEDS = range(3)
SIZE = f"{len(SIMULATORS)} functions of 2 to 30 inputs, {len(SEEDS)} designs each"
# An error under this share of the function's standard deviation counts as no better, so one exact fit cannot decide.
EXACT = 1e-3


@pytest.fixture(scope="module")
def scores(pytestconfig: pytest.Config) -> pd.DataFrame:
    """By function, the geometric-mean error and the mean coverage of each model."""
    rows = []
    for name, simulator in SIMULATORS.items():
        for seed in SEEDS:
            X, y, new, truth = simulator.sample(seed)
            predicted = {}
            for model, settings in OURS.items():
                fitted = fs.GaussianProcess(**settings).fit(X, y)
                predicted[model] = fitted.predict(new), *fitted.predict_interval(new)
            for model, peer in PEERS.items():
                mean, std = accuracy_peers.cached(pytestconfig.cache.mkdir("peers"), peer, X, y, new)
                predicted[model] = mean, mean - Z95 * std, mean + Z95 * std
            for model, (mean, lower, upper) in predicted.items():
                error = max(np.sqrt(np.mean((mean - truth) ** 2)) / truth.std(), EXACT)
                rows.append((name, model, error, np.mean((lower <= truth) & (truth <= upper))))
    by_function = pd.DataFrame(rows, columns=["function", "model", "error", "coverage"]).groupby(["function", "model"])
    table = by_function.agg({"error": gmean, "coverage": "mean"}).unstack()
    print(table.round(3).to_string())
    return table


@pytest.mark.parametrize("model", OURS)
def test_error(figure: Any, scores: pd.DataFrame, model: str) -> None:
    means = scores["error"].apply(gmean)
    best = means[list(PEERS)].idxmin()
    work = f"Noise-free, {model}: geometric-mean error, over the best peer's"
    figure(work, f"{SIZE}; {best}", lambda: means[model] / means[best], "×", at_most=1)


@pytest.mark.parametrize("model", OURS)
def test_worst_error(figure: Any, scores: pd.DataFrame, model: str) -> None:
    ratios = scores["error"][model] / scores["error"]["egobox"]
    figure(f"Noise-free, {model}: worst error, over egobox's", ratios.idxmax(), ratios.max, "×", at_most=3)


@pytest.mark.parametrize("model", OURS)
def test_coverage(figure: Any, scores: pd.DataFrame, model: str) -> None:
    means = 100 * scores["coverage"].mean()
    size = ", ".join(f"{name} {means[name]:.0f}%" for name in PEERS)
    work = f"Noise-free, {model}: new points inside the 95% interval"
    figure(work, size, lambda: means[model], "%", at_least=92, higher_is_better=True)
