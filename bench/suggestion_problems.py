"""Test functions and measured pools on which suggestions are compared. Every method gets the same first runs.

A folder of pools is laid out as tables.py describes, and each entry of its index also has a `goal`: a `response`,
and a `direction` that is "maximise" or "minimise".
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy import cos, exp, pi, sin, sqrt
from scipy.stats import qmc

SEEDS = range(10)
# Each takes the inputs along the first axis.
Formula = Callable[[np.ndarray], np.ndarray]


def first_runs(inputs: int, seed: int) -> np.ndarray:
    return qmc.LatinHypercube(inputs, rng=seed).random(max(2 * inputs, 8))


@dataclass(frozen=True)
class Function:
    """To be minimised over the unit cube, which each seed lays over a box that is shifted by up to 15%."""

    name: str
    formula: Formula
    best: tuple[float, ...]
    low: float | tuple[float, ...]
    high: float | tuple[float, ...]
    steps: int = 30
    noise: float = 0.0

    @property
    def inputs(self) -> int:
        return len(self.best)

    def regret(self, units: np.ndarray, seed: int) -> np.ndarray:
        best, width = np.array(self.best), np.subtract(self.high, self.low)
        place = (best - self.low) / width + np.random.default_rng([seed, 1]).uniform(-0.15, 0.15, self.inputs)
        return self.formula((best + (units - place.clip(0.03, 0.97)) * width).T) - self.formula(best)

    def simulator(self, seed: int) -> Formula:
        """The regret's offset is hidden, since a least value of 0 would be a hint."""
        random, least = np.random.default_rng([seed, 2]), self.formula(np.array(self.best))
        return lambda unit: np.array([least + self.regret(unit, seed) + self.noise * random.normal()])


def branin(x: np.ndarray) -> np.ndarray:
    return (x[1] - 5.1 / (4 * pi**2) * x[0] ** 2 + 5 / pi * x[0] - 6) ** 2 + 10 * (1 - 1 / (8 * pi)) * cos(x[0]) + 10


def camel(x: np.ndarray) -> np.ndarray:
    return (4 - 2.1 * x[0] ** 2 + x[0] ** 4 / 3) * x[0] ** 2 + x[0] * x[1] + (4 * x[1] ** 2 - 4) * x[1] ** 2


def goldstein_price(x: np.ndarray) -> np.ndarray:
    a, b = x
    first = 1 + (a + b + 1) ** 2 * (19 - 14 * a + 3 * a**2 - 14 * b + 6 * a * b + 3 * b**2)
    return first * (30 + (2 * a - 3 * b) ** 2 * (18 - 32 * a + 12 * a**2 + 48 * b - 36 * a * b + 27 * b**2))


def _hartmann(widths: list[list[float]], centres: list[list[int]]) -> Formula:
    def formula(x: np.ndarray) -> np.ndarray:
        squares = (np.array(widths) * (x.T[..., None, :] - np.array(centres) / 1e4) ** 2).sum(axis=-1)
        return -exp(-squares) @ np.array([1.0, 1.2, 3.0, 3.2])

    return formula


hartmann3 = _hartmann(
    [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]],
    [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]],
)
hartmann6 = _hartmann(
    [[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14], [3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14]],
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ],
)
HARTMANN3, HARTMANN6 = (0.114589, 0.555649, 0.852547), (0.20169, 0.150011, 0.476874, 0.275332, 0.311652, 0.6573)


def rosenbrock(x: np.ndarray) -> np.ndarray:
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (x[:-1] - 1) ** 2).sum(axis=0)


def ackley(x: np.ndarray) -> np.ndarray:
    return 20 + np.e - 20 * exp(-0.2 * sqrt((x**2).mean(axis=0))) - exp(cos(2 * pi * x).mean(axis=0))


def levy(x: np.ndarray) -> np.ndarray:
    w = 1 + (x - 1) / 4
    middle = ((w[:-1] - 1) ** 2 * (1 + 10 * sin(pi * w[:-1] + 1) ** 2)).sum(axis=0)
    return sin(pi * w[0]) ** 2 + middle + (w[-1] - 1) ** 2 * (1 + sin(2 * pi * w[-1]) ** 2)


def rastrigin(x: np.ndarray) -> np.ndarray:
    return (x**2 + 10 - 10 * cos(2 * pi * x)).sum(axis=0)


def styblinski_tang(x: np.ndarray) -> np.ndarray:
    return (x**4 - 16 * x**2 + 5 * x).sum(axis=0) / 2


def griewank(x: np.ndarray) -> np.ndarray:
    return 1 + (x**2).sum(axis=0) / 4000 - cos(x.T / sqrt(np.arange(1, len(x) + 1))).prod(axis=-1)


def ellipsoid(x: np.ndarray) -> np.ndarray:
    return (x.cumsum(axis=0) ** 2).sum(axis=0)


def sum_of_squares(x: np.ndarray) -> np.ndarray:
    return x.T**2 @ np.arange(1, len(x) + 1)


def beale(x: np.ndarray) -> np.ndarray:
    return sum((constant - x[0] + x[0] * x[1] ** power) ** 2 for power, constant in enumerate((1.5, 2.25, 2.625), 1))


def zakharov(x: np.ndarray) -> np.ndarray:
    weighted = x.T @ np.arange(1, len(x) + 1) / 2
    return (x**2).sum(axis=0) + weighted**2 + weighted**4


def alpine(x: np.ndarray) -> np.ndarray:
    return np.abs(x * sin(x) + 0.1 * x).sum(axis=0)


def trid(x: np.ndarray) -> np.ndarray:
    return ((x - 1) ** 2).sum(axis=0) - (x[1:] * x[:-1]).sum(axis=0)


FUNCTIONS = [
    Function("Branin", branin, (pi, 2.275), (-5, 0), (10, 15)),
    Function("six-hump camel", camel, (0.0898420, -0.7126564), (-3, -2), (3, 2)),
    Function("Goldstein–Price", goldstein_price, (0, -1), -2, 2),
    Function("Hartmann 3", hartmann3, HARTMANN3, 0, 1),
    Function("Rosenbrock 4", rosenbrock, (1,) * 4, -2, 2, 40),
    Function("Ackley 4", ackley, (0,) * 4, -15, 15, 40),
    Function("Levy 5", levy, (1,) * 5, -10, 10, 40),
    Function("Hartmann 6", hartmann6, HARTMANN6, 0, 1, 40),
    Function("Griewank 8", griewank, (0,) * 8, -600, 600, 40),
    Function("sum of squares 12", sum_of_squares, (0,) * 12, -5, 5, 40),
    Function("noisy Branin", branin, (pi, 2.275), (-5, 0), (10, 15), noise=2.0),
    Function("noisy Hartmann 3", hartmann3, HARTMANN3, 0, 1, noise=0.1),
]
# No default was chosen by its results on these.
HELD_OUT = [
    Function("Beale", beale, (3, 0.5), -4.5, 4.5),
    Function("Alpine 3", alpine, (0,) * 3, -10, 10),
    Function("Styblinski–Tang 3", styblinski_tang, (-2.903534,) * 3, -5, 5),
    Function("Zakharov 4", zakharov, (0,) * 4, -5, 10),
    Function("Trid 6", trid, (6, 10, 12, 12, 10, 6), -36, 36, 40),
    Function("noisy ellipsoid 4", ellipsoid, (0,) * 4, -2, 2, noise=0.5),
]


@dataclass(frozen=True)
class TradeOff:
    """The formula gives the objectives, which are minimised, and then limits, which must be at most 0."""

    name: str
    formula: Formula
    low: tuple[float, ...]
    high: tuple[float, ...]
    reference: tuple[float, ...]
    steps: int = 20

    @property
    def inputs(self) -> int:
        return len(self.low)

    def responses(self, units: np.ndarray) -> np.ndarray:
        return np.array(self.formula((self.low + units * np.subtract(self.high, self.low)).T)).T

    def hypervolume(self, units: np.ndarray) -> float:
        import moocore

        objectives, limits = np.split(self.responses(units), [len(self.reference)], axis=1)
        counted = (limits <= 0).all(axis=1) & (objectives < self.reference).all(axis=1)
        return moocore.hypervolume(objectives[counted], ref=self.reference) if counted.any() else 0.0

    def most_hypervolume(self) -> float:
        """Of a million settings, with a sixth of each input's values at its ends."""
        return self.hypervolume((1.2 * qmc.Sobol(self.inputs, rng=0).random_base2(20) - 0.1).clip(0, 1))


def branin_currin(x: np.ndarray) -> list[np.ndarray]:
    a, b, scaled = x[0], np.maximum(x[1], 1e-9), np.array([15 * x[0] - 5, 15 * x[1]])
    currin = (1 - exp(-0.5 / b)) * np.polyval([2300, 1900, 2092, 60], a) / np.polyval([100, 500, 4, 20], a)
    return [branin(scaled), currin, (scaled[0] - 2.5) ** 2 + (scaled[1] - 7.5) ** 2 - 50]


def disc_brake(x: np.ndarray) -> list[np.ndarray]:
    inner, outer, force, surfaces = x
    square, cube = outer**2 - inner**2, outer**3 - inner**3
    objectives = [4.9e-5 * square * (surfaces - 1), 9.82e6 * square / (force * surfaces * cube)]
    return [*objectives, 20 - outer + inner, force / (3.14 * square) - 0.4]


def sphere_octant(x: np.ndarray) -> list[np.ndarray]:
    radius, up, around = 1 + ((x[2:] - 0.37) ** 2).sum(axis=0), x[0] * pi / 2, x[1] * pi / 2
    objectives = [radius * cos(up) * cos(around), radius * cos(up) * sin(around), radius * sin(up)]
    return [*objectives, objectives[0] + objectives[2] - 1.25]


TRADE_OFFS = [
    TradeOff("Branin–Currin", branin_currin, (0, 0), (1, 1), (80, 12)),
    TradeOff("disc brake", disc_brake, (55, 81, 1000, 11), (80, 110, 3000, 20), (5.8, 4.0)),
    TradeOff("DTLZ2 with three objectives", sphere_octant, (0,) * 4, (1,) * 4, (1.1,) * 3),
]


@dataclass(frozen=True)
class Pool:
    """Distinct measured settings. `loss` is the response, or minus one that is maximised."""

    name: str
    X: pd.DataFrame
    y: pd.Series
    maximize: bool
    steps: int = 25

    @property
    def loss(self) -> np.ndarray:
        return self.y.to_numpy() * (-1 if self.maximize else 1)

    def first_rows(self, seed: int) -> list[int]:
        return np.random.default_rng(seed).choice(len(self.y), 10, replace=False).tolist()

    def gaps(self, rows: list[int]) -> np.ndarray:
        """After each suggested run, how far the best so far is from the pool's best, as a share of its range."""
        return ((np.minimum.accumulate(self.loss[rows]) - self.loss.min()) / np.ptp(self.loss))[-self.steps :]


def pools(folder: Path) -> list[Pool]:
    found = []
    for entry in json.loads((folder / "index.json").read_text(encoding="utf-8")):
        table = pd.read_csv(folder / f"{entry['name']}.csv", dtype=dict.fromkeys(entry["categorical"], str))
        response, direction = entry["goal"]["response"], entry["goal"]["direction"]
        table = table.groupby(entry["inputs"], sort=False, as_index=False)[response].mean()
        found.append(Pool(entry["name"], table[entry["inputs"]], table[response], direction == "maximise"))
    return found
