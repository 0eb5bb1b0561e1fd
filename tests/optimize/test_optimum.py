import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint, minimize

import fastsurrogate as fs
from fastsurrogate.optimize.local import descent

pytestmark = pytest.mark.filterwarnings("ignore:A pick predicts")


@pytest.fixture(scope="module")
def bowl():
    """An exact model of a bowl around (0.3, 0.6, 0.2), which the tool moves and lifts."""
    X = pd.DataFrame(itertools.product([0, 0.5, 1], [0, 0.5, 1], [0, 0.5, 1], "pq"), columns=[*"abc", "tool"])
    q = X.tool == "q"
    y = (X.a - 0.3 - 0.4 * q) ** 2 + (X.b - 0.6) ** 2 + (X.c - 0.2) ** 2 + 0.05 * q
    return fs.ResponseSurface(transform=None).fit(X, pd.DataFrame({"y": y, "s": X.a + X.b}))


def setting(model, **goals):
    front = fs.optimum(model, **goals)
    assert (len(front), front.search) == (1, "optimum")
    return front.table.iloc[0]


@settings(max_examples=30)
@given(size=st.integers(1, 8), limits=st.integers(0, 4), seed=st.integers(0, 999))
def test_the_descent_against_scipy_on_convex_problems(size, limits, seed):
    random = np.random.default_rng(seed)
    root, centre = random.normal(size=(size + 2, size)), random.uniform(-0.5, 1.5, (size, 1))
    normals = random.normal(size=(limits, size))
    ends = normals @ random.random(size) + 0.05

    def terms(x, starts=None):
        cost = np.square(root @ (x - centre)).sum(axis=0) / size + np.exp(x).mean(axis=0)
        return np.vstack([cost, normals @ x - ends[:, None]])

    first = random.random((2, size))
    found = terms(descent.minimise(terms, None, first, 0 * first, 0 * first + 1).T)
    rules = {"bounds": [(0, 1)] * size, "constraints": [LinearConstraint(normals, ub=ends)] if limits else ()}
    expected = minimize(lambda x: terms(x[:, None])[0, 0], first[0], method="SLSQP", tol=1e-14, **rules).fun
    assert found[0, (found[1:] <= 0).all(axis=0)].min() == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("goals", "expected"),
    [
        ({}, [0.3, 0.6, 0.2, "p"]),
        ({"limits": "s <= 0.7"}, [0.2, 0.5, 0.2, "p"]),
        ({"limits": "a + b >= 1.5"}, [0.8, 0.7, 0.2, "q"]),
        ({"limits": "s <= 0.7", "bounds": {"a": (0, 1, 0.125)}}, [0.25, 0.45, 0.2, "p"]),
        ({"bounds": {"c": (0.5, 1), "tool": "q"}}, [0.7, 0.6, 0.5, "q"]),
        ({"mixture": {("a", "b", "c"): 0.8}}, [0.2, 0.5, 0.1, "p"]),
        ({"mixture": {("a", "b", "c"): 0.3}}, [0, 0.3, 0, "p"]),
        ({"mixture": {("a", "b", "c"): 0.8}, "bounds": dict.fromkeys("abc", (0, 1, 0.002))}, [0.2, 0.5, 0.1, "p"]),
        ({"define": {"b": "a^2 + 0.51"}}, [0.3, 0.6, 0.2, "p"]),
    ],
)
def test_known_optima(bowl, goals, expected):
    best = setting(bowl, minimize="y", **goals)
    assert best.iloc[:4].tolist() == pytest.approx(expected, abs=2e-7)


def test_a_target_is_hit_and_each_level_has_its_own_optimum(bowl):
    assert setting(bowl, target={"y": 0.25}, limits="s >= 1.2").y == pytest.approx(0.25, abs=1e-7)
    picks = fs.optimum(bowl, minimize="y", by="tool").picks
    assert picks.a.xs("min y", level="pick").to_dict() == pytest.approx({"p": 0.3, "q": 0.7})


def test_no_grid_does_better_within_a_cloud_of_runs(plant_model):
    for goals in ({"minimize": "v"}, {"maximize": "u", "limits": "w <= 2", "confidence": 0.9}, {"limits": "1 < w < 2"}):
        front, grid = fs.optimum(plant_model, **goals), fs.sweep(plant_model, points=25, **goals)
        (name,), (sign,) = front.goals.objectives, front.goals.signs
        assert sign * front.table[name][0] <= sign * grid.table[name][0]
        assert front.table.extrapolation[0] <= 1


def test_the_best_of_many_valleys(bowl):
    define = {"q": " + ".join(f"({k} - 0.7)^2 - 0.1*cos(19*({k} - 0.7))" for k in "abc")}
    assert setting(bowl, minimize="q", define=define).q == pytest.approx(-0.3, abs=1e-12)


def test_nsga2_picks_are_polished(bowl):
    picks = fs.nsga2(bowl, minimize="y", maximize="a", population=8, generations=2).picks
    assert picks.y.tolist()[:2] == pytest.approx([0, 0.14], abs=1e-5)


def test_what_cannot_be_done_is_named(bowl):
    with pytest.raises(ValueError, match="one objective, not 'min y', 'max s'"):
        fs.optimum(bowl, minimize="y", maximize="s")
    with pytest.raises(fs.InfeasibleError, match=r"s >= 3 is met nowhere \(the best is 2\)"):
        fs.optimum(bowl, minimize="y", limits="s >= 3")
    assert setting(bowl, minimize="q", define={"q": "sqrt(a - 0.4)"}).a == pytest.approx(0.4, abs=1e-3)
