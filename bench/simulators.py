"""Standard noise-free test functions, each sampled on a Latin hypercube. A function takes one array per input."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import cos, exp, log, pi, sin, sqrt
from scipy.stats import qmc


class Simulator(NamedTuple):
    function: Callable[..., np.ndarray]
    box: list[tuple[float, float]]
    runs: int

    def sample(self, seed: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The runs and their responses, then 1,000 new points and theirs."""
        random, (low, high) = np.random.default_rng(seed), np.transpose(self.box)
        X = low + (high - low) * qmc.LatinHypercube(len(low), seed=random).random(self.runs)
        new = random.uniform(low, high, (1000, len(low)))
        return X, self.function(*X.T), new, self.function(*new.T)


def branin(a, b):
    return (b - 5.1 * a**2 / (4 * pi**2) + 5 * a / pi - 6) ** 2 + 10 * (1 - 1 / (8 * pi)) * cos(a) + 10


def camel(a, b):
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + 4 * (b**2 - 1) * b**2


def franke(a, b):
    a, b = 9 * a, 9 * b
    hills = 0.75 * exp(-((a - 2) ** 2 + (b - 2) ** 2) / 4) + 0.5 * exp(-((a - 7) ** 2 + (b - 3) ** 2) / 4)
    return hills + 0.75 * exp(-((a + 1) ** 2) / 49 - (b + 1) / 10) - 0.2 * exp(-((a - 4) ** 2) - (b - 7) ** 2)


def ishigami(a, b, c):
    return sin(a) * (1 + 0.1 * c**4) + 7 * sin(b) ** 2


def hartmann(*x):
    widths = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])
    centres = np.array([[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]) / 1e4
    return -exp(-(widths * (np.transpose(x)[:, None] - centres) ** 2).sum(axis=2)) @ [1, 1.2, 3, 3.2]


def rosenbrock(*x):
    x = np.array(x)
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum(axis=0)


def ackley(*x):
    x = np.array(x)
    return 20 + np.e - 20 * exp(-0.2 * sqrt((x**2).mean(axis=0))) - exp(cos(2 * pi * x).mean(axis=0))


def friedman(a, b, c, d, e):
    return 10 * sin(pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def sobol_g(*x):
    return np.prod([(abs(4 * one - 2) + a) / (1 + a) for one, a in zip(x, (0, 1, 4.5, 9, 99, 99), strict=True)], axis=0)


def circuit(rb1, rb2, rf, rc1, rc2, beta):
    gain = beta * (rc2 + 9)
    return ((12 * rb2 / (rb1 + rb2) + 0.74) * gain + 11.35 * rf + 0.74 * rf * gain / rc1) / (gain + rf)


def piston(mass, area, volume, spring, pressure, ambient, gas):
    force, heat = pressure * area + 19.62 * mass - spring * volume / area, pressure * volume * ambient / gas
    swept = area / (2 * spring) * (sqrt(force**2 + 4 * spring * heat) - force)
    return 2 * pi * sqrt(mass / (spring + area**2 * heat / swept**2))


def borehole(rw, r, tu, hu, tl, hl, length, kw):
    return 2 * pi * tu * (hu - hl) / (log(r / rw) * (1 + tu / tl) + 2 * length * tu / (rw**2 * kw))


def robot_arm(*x):
    return abs((np.array(x[4:]) * exp(1j * np.cumsum(x[:4], axis=0))).sum(axis=0))


def wing(area, fuel, aspect, sweep, pressure, taper, thickness, load, gross, paint):
    slant = cos(np.radians(sweep))
    shape = (aspect / slant**2) ** 0.6 * taper**0.04 * (100 * thickness / slant) ** -0.3
    return 0.036 * area**0.758 * fuel**0.0035 * pressure**0.006 * shape * (load * gross) ** 0.49 + area * paint


def welch(*x):
    slopes = np.array([0, 0.05, 0.08, 0, 1, -0.03, 0.03, 0, -0.09, -0.01, -0.07, 0, 0, -0.04, 0.06, 0, -0.01, -0.03])
    curved = 5 * x[11] / (1 + x[0]) + 5 * (x[3] - x[19]) ** 2 + 40 * x[18] ** 3 - 5 * x[18] + 0.25 * x[12] ** 2
    return curved + slopes @ np.array(x[:18])


def morris(*x):
    """Of Morris, Moore and McKay (2006), with five active inputs."""
    active, beta = np.array(x[:5]), 12 * sqrt(0.1 * 4)
    pairs = (active.sum(axis=0) ** 2 - (active**2).sum(axis=0)) / 2
    return (sqrt(12) - beta / 2) * active.sum(axis=0) + beta * pairs


_PISTON = [(30, 60), (0.005, 0.02), (0.002, 0.01), (1e3, 5e3), (9e4, 1.1e5), (290, 296), (340, 360)]
_BOREHOLE = [(0.05, 0.15), (100, 5e4), (63070, 115600), (990, 1110), (63.1, 116), (700, 820), (1120, 1680)]
_WING = [(150, 200), (220, 300), (6, 10), (-10, 10), (16, 45), (0.5, 1), (0.08, 0.18), (2.5, 6), (1700, 2500)]
SIMULATORS = {
    "Branin": Simulator(branin, [(-5, 10), (0, 15)], 20),
    "six-hump camel": Simulator(camel, [(-3, 3), (-2, 2)], 40),
    "Franke": Simulator(franke, [(0, 1)] * 2, 30),
    "Ishigami": Simulator(ishigami, [(-pi, pi)] * 3, 60),
    "Hartmann": Simulator(hartmann, [(0, 1)] * 3, 30),
    "Rosenbrock": Simulator(rosenbrock, [(-2, 2)] * 4, 80),
    "Ackley": Simulator(ackley, [(-5, 5)] * 4, 60),
    "Friedman": Simulator(friedman, [(0, 1)] * 5, 50),
    "Sobol g": Simulator(sobol_g, [(0, 1)] * 6, 60),
    "circuit": Simulator(circuit, [(50, 150), (25, 70), (0.5, 3), (1.2, 2.5), (0.25, 1.2), (50, 300)], 30),
    "piston": Simulator(piston, _PISTON, 70),
    "borehole": Simulator(borehole, [*_BOREHOLE, (9855, 12045)], 40),
    "robot arm": Simulator(robot_arm, [(0, 2 * pi)] * 4 + [(0, 1)] * 4, 80),
    "wing weight": Simulator(wing, [*_WING, (0.025, 0.08)], 50),
    "Welch": Simulator(welch, [(-0.5, 0.5)] * 20, 100),
    "Morris": Simulator(morris, [(0, 1)] * 30, 150),
}
