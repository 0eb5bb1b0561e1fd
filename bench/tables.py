"""Real experiment tables for the accuracy benchmarks.

A folder holds one CSV file per table and an `index.json`: a list of objects with `name`, `inputs`,
`categorical` and `responses`. Rows with an empty cell are left out.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import fastsurrogate as fs


class Case(NamedTuple):
    """One response of one table. Categorical inputs are text."""

    name: str
    X: pd.DataFrame
    y: pd.Series

    def folds(self, count: int = 10, leave_one_out_up_to: int = 50) -> list[np.ndarray]:
        """A mask of the held-out rows for each fold. Rows with identical inputs stay together."""
        runs = self.X.groupby(list(self.X), sort=False).ngroup().to_numpy()
        total = runs.max() + 1
        count = total if total <= leave_one_out_up_to else count
        fold_of_run = np.random.default_rng(0).permutation(total) % count
        return [fold_of_run[runs] == fold for fold in range(count)]

    def one_hot(self) -> np.ndarray:
        """The inputs as peers take them. A two-level factor is one column."""
        parts = [pd.get_dummies(self.X[[name]], drop_first=self.X[name].nunique() == 2) for name in self.X]
        return pd.concat(parts, axis=1).to_numpy(dtype=np.float64)


def _cases(name: str, table: pd.DataFrame, inputs: list, categorical: list, responses: list) -> Iterator[Case]:
    table = table.dropna(subset=[*inputs, *responses]).reset_index(drop=True)
    X = table[inputs].astype(dict.fromkeys(categorical, str))
    return (Case(f"{name} {response}", X, table[response].astype(float)) for response in responses)


def load(folder: Path | None) -> list[Case]:
    """The two papers' tables, and those in the folder."""
    cases = [
        *_cases("edm", fs.datasets.edm(), ["material", "current", "pulse"], [], ["Ra", "MRR", "OC"]),
        *_cases("turning", fs.datasets.turning(), ["texture", "speed", "feed", "depth"], [], ["Rz"]),
    ]
    for entry in json.loads((folder / "index.json").read_text(encoding="utf-8")) if folder else []:
        table = pd.read_csv(folder / f"{entry['name']}.csv")
        cases += _cases(entry["name"], table, entry["inputs"], entry["categorical"], entry["responses"])
    return cases
