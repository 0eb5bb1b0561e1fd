import numpy as np
import pandas as pd
import pytest

import fastsurrogate as fs


@pytest.fixture(scope="session")
def edm_goals():
    return {"minimize": ["Ra", "OC"], "maximize": ["MRR"], "limits": ["Ra <= 8", "OC <= 0.12"]}


@pytest.fixture(scope="session")
def plant():
    """A noisy table with correlated inputs, unequal levels, and a response `w` that spans decades."""
    random = np.random.default_rng(1)
    a, c = random.uniform(size=(2, 40))
    X = pd.DataFrame({"a": a, "tool": random.choice(["hard", "soft", "worn"], 40), "b": a + random.random(40), "c": c})
    worn, noise = X.tool == "worn", random.normal(scale=0.03, size=(3, 40))
    Y = {
        "u": np.sin(3 * a) + X.b * c + 0.3 * worn + noise[0],
        "v": (a - c) ** 2 - 0.5 * X.b + 0.2 * (X.tool == "soft") + noise[1],
        "w": np.exp(4 * c - 2 * X.b + a - worn + 3 * noise[2]),
    }
    return X, pd.DataFrame(Y)


@pytest.fixture(scope="session")
def plant_model(plant):
    return fs.GaussianProcess(transform={"u": None, "v": None, "w": "log"}).fit(*plant)


@pytest.fixture(scope="session")
def mixture():
    """`mixture(parts, decimals)` is a model of shares a, b, … that add up to 1 before they are rounded."""

    def fitted(parts=3, decimals=17):
        shares = np.random.default_rng(parts).dirichlet(np.full(parts, 3), 15 * parts).round(decimals)
        X = pd.DataFrame(shares, columns=list("abcdefghijkl")[:parts])
        return fs.GaussianProcess(transform=None).fit(X, pd.DataFrame({"u": X.a + X.b**2, "v": X.a * X.c}))

    return fitted
