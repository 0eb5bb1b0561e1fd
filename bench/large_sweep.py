"""A sweep of 5 inputs, 50 runs and 3 conflicting responses. As a script: `large_sweep.py POINTS_PER_INPUT`."""

import sys
import time

import numpy as np
import pandas as pd

import fastsurrogate as fs

GOALS = {"minimize": ["wear", "cost"], "maximize": ["rate"], "limits": ["wear <= 1.6"]}


def model() -> fs.Model:
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.random((50, 5)), columns=list("abcde"))
    Y = {
        "wear": X.a + np.sin(3 * X.b) * X.c + (X.d - 0.5) ** 2 + 0.2 * X.e,
        "cost": (1 - X.c) ** 2 + X.d * X.e + 0.5 * np.cos(4 * X.b) + 0.3 * X.a**2,
        "rate": X.a * (1 + X.e) - (X.b - 0.4) ** 2 + 0.3 * X.d - 0.2 * X.c,
    }
    return fs.GaussianProcess().fit(X, pd.DataFrame(Y) + random.normal(scale=0.01, size=(50, 3)))


if __name__ == "__main__":
    fitted = model()
    start = time.perf_counter()
    front = fs.sweep(fitted, points=int(sys.argv[1]), **GOALS)
    print(time.perf_counter() - start, front.evaluated + front.skipped, len(front))
