"""Real experiment tables for the accuracy benchmarks.

A folder holds one CSV file per table and an `index.json`: a list of objects with `name`, `inputs`,
`categorical`, `responses` and, for scoring only, `response_kinds`. Or it holds several such folders. Each response
is judged on the rows that have it and every input.
"""

import json
import zlib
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
    table: str
    kind: str = "plain"

    @property
    def set_aside(self) -> bool:
        """True for a third of the tables, on which no default may be tuned."""
        return zlib.crc32(self.table.encode()) % 3 == 1

    @property
    def possible(self) -> tuple[float, float]:
        """A response that was never negative cannot be, and a share ends at the whole unless a reading passed it."""
        whole = {"percent": 100.0, "binary": 1.0}.get(self.kind, np.inf)
        return 0.0 if self.y.min() >= 0 else -np.inf, whole if self.y.max() <= whole else np.inf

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


def _cases(entry: dict, table: pd.DataFrame) -> Iterator[Case]:
    name, inputs = entry["name"], entry["inputs"]
    for response in entry["responses"]:
        own = table.dropna(subset=[*inputs, response]).reset_index(drop=True)
        X = own[inputs].astype(dict.fromkeys(entry.get("categorical", []), str))
        kind = entry.get("response_kinds", {}).get(response, "plain")
        yield Case(f"{name} {response}", X, own[response].astype(float), name, kind)


def load(folder: Path | None) -> list[Case]:
    """The two papers' tables, and those in the folder."""
    edm = {"name": "edm", "inputs": ["material", "current", "pulse"], "responses": ["Ra", "MRR", "OC"]}
    turning = {"name": "turning", "inputs": ["texture", "speed", "feed", "depth"], "responses": ["Rz"]}
    cases = [*_cases(edm, fs.datasets.edm()), *_cases(turning, fs.datasets.turning())]
    for index in sorted([*folder.glob("index.json"), *folder.glob("*/index.json")]) if folder else []:
        for entry in json.loads(index.read_text(encoding="utf-8")):
            cases += _cases(entry, pd.read_csv(index.with_name(f"{entry['name']}.csv")))
    return cases
