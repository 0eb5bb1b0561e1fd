"""Scores of held-out predictions on real tables: the default Gaussian process's, and BoTorch's on the same folds."""

import warnings
from pathlib import Path

import accuracy_peers
import numpy as np
import pandas as pd
from tables import Case

import fastsurrogate as fs

Z95 = 1.959964


def _scores(case: Case, centre: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> dict[str, float]:
    """The interval score is that of Gneiting and Raftery: the width, plus 2/α times any miss."""
    y, (least, most) = case.y.to_numpy(), case.possible
    miss = np.maximum(lower - y, 0) + np.maximum(y - upper, 0)
    return {
        "rmse": np.sqrt(np.mean((y - centre) ** 2)),
        "interval": np.mean(upper - lower + 40 * miss),
        "coverage": np.mean(miss == 0),
        "impossible": float(lower.min() < least or upper.max() > most),
    }


def ours(case: Case) -> dict[str, float]:
    predicted = np.empty((3, len(case.y)))
    with warnings.catch_warnings(action="ignore", category=fs.SurrogateWarning):
        for held in case.folds():
            model = fs.GaussianProcess().fit(case.X[~held], case.y[~held])
            predicted[:, held] = model.predict(case.X[held]), *model.predict_interval(case.X[held])
        discounted = len(fs.GaussianProcess().fit(case.X, case.y).outliers_)
    return _scores(case, *predicted) | {"discounted": discounted}


def botorch(case: Case, cache: Path) -> dict[str, float]:
    X, y = case.one_hot(), case.y.to_numpy()
    mean, std = np.empty((2, len(y)))
    for held in case.folds():
        mean[held], std[held] = accuracy_peers.cached(cache, accuracy_peers.botorch, X[~held], y[~held], X[held])
    return _scores(case, mean, mean - Z95 * std, mean + Z95 * std)


def compared(cases: list[Case], cache: Path) -> pd.DataFrame:
    """By response. `rmse` and `interval` are ours over BoTorch's."""
    own, peer = pd.DataFrame(map(ours, cases)), pd.DataFrame(botorch(case, cache) for case in cases)
    own[["rmse", "interval"]] /= peer[["rmse", "interval"]]
    own["peer_coverage"], own["peer_impossible"] = peer["coverage"], peer["impossible"]
    own["table"], own["set_aside"] = [case.table for case in cases], [case.set_aside for case in cases]
    return own.set_axis([case.name for case in cases])
