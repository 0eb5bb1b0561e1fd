"""Random tables of experiments for property tests."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from hypothesis import strategies as st


class Experiment(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    queries: pd.DataFrame


def experiment(seed=0, rows=20, numeric=2, levels=3, repeats=0):
    """`levels` is 0 for no categorical input. The last `repeats` rows repeat the first ones' inputs."""
    random = np.random.default_rng(seed)

    def settings(count, reach):
        table = pd.DataFrame({f"x{j}": (j + 1) * random.uniform(-reach, reach, count) for j in range(numeric)})
        if levels:
            table.insert(seed % (numeric + 1), "tool", random.permutation(np.resize(list("abcde")[:levels], count)))
        return table

    X = settings(rows, 1.0)
    X = pd.concat([X, X[:repeats]], ignore_index=True)
    y = sum(np.sin(2 * X[f"x{j}"] / (j + 1) + j) for j in range(numeric)) + random.normal(scale=0.1, size=len(X))
    y += 0.5 * (X["tool"] == "b") * (1 + X["x0"]) if levels else 0
    return Experiment(X, y.rename("y"), settings(37, 1.6))


def experiments(most_rows=70, repeats=st.sampled_from([0, 0, 4])):  # noqa: B008
    return st.builds(
        experiment,
        seed=st.integers(0, 10**6),
        rows=st.integers(8, most_rows),
        numeric=st.integers(1, 4),
        levels=st.sampled_from([0, 2, 3, 5]),
        repeats=repeats,
    )
