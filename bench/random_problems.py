"""Sweeps drawn at random: smooth responses that conflict, measured with noise on a Latin hypercube."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import qmc

import fastsurrogate as fs


def runs(seed: int, inputs: int, rows: int, responses: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each response is a slope, a bowl, some interactions and two waves, with noise of 2% of its spread."""
    random = np.random.default_rng([seed, inputs, rows])
    X, columns = qmc.LatinHypercube(inputs, rng=random).random(rows), {}
    for response in range(responses):
        y = (X - 0.5) @ random.normal(size=inputs) + (X - random.random(inputs)) ** 2 @ random.uniform(0, 2, inputs)
        for first, second in random.integers(inputs, size=(inputs // 2, 2)):
            y += random.normal() * X[:, first] * X[:, second]
        for _ in range(2):
            y += 0.4 * np.sin(X @ random.normal(scale=3 / np.sqrt(inputs), size=inputs) + random.uniform(0, 6.3))
        columns[f"y{response}"] = y + random.normal(scale=0.02 * y.std(), size=rows)
    return pd.DataFrame(X).add_prefix("x"), pd.DataFrame(columns)


def problem(seed: int, inputs: int, rows: int, objectives: int) -> tuple[fs.Model, dict[str, Any]]:
    """A default Gaussian process, and goals: minimise every response, with the first under its median."""
    X, Y = runs(seed, inputs, rows, objectives)
    return fs.GaussianProcess().fit(X, Y), {"minimize": list(Y), "limits": f"y0 <= {Y.y0.median()}"}
