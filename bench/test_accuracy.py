"""The default Gaussian process beside scikit-learn's and BoTorch's, refitted on the same grouped folds."""

import hashlib
import inspect
from collections.abc import Callable
from importlib import metadata
from typing import Any

import accuracy_peers
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from tables import Case

import fastsurrogate as fs

PEERS = {"scikit-learn": accuracy_peers.scikit_learn, "BoTorch": accuracy_peers.botorch}
Z95 = stats.norm.ppf(0.975)


def _scores(y: np.ndarray, centre: np.ndarray, std: np.ndarray, logged: Any = False) -> dict[str, float]:
    """In the user's units. Where a row was predicted in logs, its distribution is log-normal."""
    with np.errstate(all="ignore"):
        z = np.where(logged, np.log(y / centre) * centre, y - centre) / std
        density = stats.norm.logpdf(z) - np.log(np.where(logged, std * y / centre, std))
    covered = np.abs(z) <= Z95
    return {
        "rmse": np.sqrt(np.mean((y - centre) ** 2)),
        "coverage": covered.mean(),
        "density": density.mean(),
        "p_under_90": stats.binom.cdf(covered.sum(), len(y), 0.9),
    }


def ours(case: Case) -> dict[str, float]:
    centre, std, logged = np.empty((3, len(case.y)))
    for held in case.folds():
        model = fs.GaussianProcess().fit(case.X[~held], case.y[~held])
        centre[held], std[held] = model.predict(case.X[held], return_std=True)
        logged[held] = model.transforms_[case.y.name] == "log"
    return _scores(case.y.to_numpy(), centre, std, logged > 0)


def theirs(case: Case, peer: Callable[..., Any], cache: pytest.Cache) -> dict[str, float]:
    """The peers take many minutes, so their predictions are kept until the data, code or versions change."""
    X, y, folds = case.one_hot(), case.y.to_numpy(), case.folds()
    versions = [metadata.version(name) for name in ("scikit-learn", "botorch")]
    depends_on = b"".join(
        [X.tobytes(), y.tobytes(), *map(bytes, folds), f"{inspect.getsource(peer)}{versions}".encode()]
    )
    key = f"accuracy/{hashlib.sha256(depends_on).hexdigest()}"
    if (moments := cache.get(key, None)) is None:
        moments = np.empty((2, len(y)))
        for held in folds:
            moments[:, held] = peer(X[~held], y[~held], X[held])
        cache.set(key, moments.tolist())
    return _scores(y, *np.array(moments))


@pytest.fixture(scope="module")
def scores(cases: list[Case], pytestconfig: pytest.Config) -> pd.DataFrame:
    by_model = {"ours": {case.name: ours(case) for case in cases}}
    for name, peer in PEERS.items():
        by_model[name] = {case.name: theirs(case, peer, pytestconfig.cache) for case in cases}
    table = pd.concat({name: pd.DataFrame(rows).T for name, rows in by_model.items()}, axis=1).swaplevel(axis=1)
    print(table.round(3).to_string())
    return table


def test_coverage(figure: Any, scores: pd.DataFrame) -> None:
    means = 100 * scores["coverage"].mean()
    size = f"{len(scores)} responses; " + ", ".join(f"{name} {means[name]:.0f}%" for name in PEERS)
    figure("Held-out runs inside the 95% interval", size, lambda: means["ours"], "%", 97, 92, higher_is_better=True)


def test_worst_coverage(figure: Any, scores: pd.DataFrame) -> None:
    counts = (scores["p_under_90"] < 0.01).sum()
    size = ", ".join(f"{name} {counts[name]}" for name in PEERS)
    figure("Responses covered significantly under 90% (p < 0.01)", size, lambda: counts["ours"], "", at_most=0)


def test_log_density(figure: Any, scores: pd.DataFrame) -> None:
    means = scores["density"].mean()
    best = means.drop("ours").idxmax()
    work = "Mean log predictive density, above the better peer"
    figure(work, best, lambda: means["ours"] - means[best], "", at_least=0.3, higher_is_better=True)


def test_error(figure: Any, scores: pd.DataFrame) -> None:
    means = np.exp(np.log(scores["rmse"]).mean())
    best = means.drop("ours").idxmin()
    figure("Geometric-mean RMSE, over the better peer's", best, lambda: means["ours"] / means[best], "×", at_most=0.93)
