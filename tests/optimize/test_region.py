import itertools
from functools import partial

import numpy as np
import pandas as pd
import pytest
from reference import pareto

import fastsurrogate as fs

GOALS = {"minimize": "u", "maximize": "v"}


def plane(X):
    return fs.ResponseSurface(degree=1, transform=None).fit(X, pd.DataFrame({"u": X.a, "v": X.b}))


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e12, 0), (1e-12, 0), (0.1, 1e9)])
def test_the_corners_of_a_factorial_are_not_lost_to_rounding(scale, offset):
    X = pd.DataFrame(itertools.product([0.1, 0.2, 0.3], repeat=3), columns=list("abc")) * scale + offset
    front = fs.sweep(plane(X), points=7, minimize="a", maximize="b")
    assert front.skipped == 0
    assert front.table.extrapolation.tolist() == [pytest.approx(1, abs=1e-4)]
    assert front.table.extrapolation[0] <= 1


@pytest.mark.parametrize("decimals", [17, 6, 3])
@pytest.mark.parametrize("points", [None, 12])
def test_a_mixture_table_yields_only_mixtures(mixture, decimals, points):
    front = fs.sweep(mixture(3, decimals), points=points, **GOALS)
    assert len(front) >= 4
    assert front.skipped > 0
    np.testing.assert_allclose(front.table[["a", "b", "c"]].sum(axis=1), 1, atol=max(2 * 10.0**-decimals, 1e-12))


@pytest.mark.parametrize("search", [partial(fs.sweep, points=14), partial(fs.nsga2, generations=40)])
def test_cheap_recipes_are_like_the_runs(search):
    """Each batch about fills one mould, so the cheapest corner of the ranges is no recipe."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform([150, 0, 140], [500, 250, 230], (80, 3)), columns=["binder", "filler", "water"])
    litres = np.array([0.32, 0.35, 1, 0.38])
    X["sand"] = (random.normal(1000, 8, 80) - X @ litres[:3]) / litres[3]
    strength = 20 * (X.binder + 0.6 * X.filler) / X.water + random.normal(0, 1, 80)
    model = fs.GaussianProcess().fit(X, strength.rename("strength"))
    goals = {"minimize": "cost", "maximize": "strength", "define": {"cost": "0.11*binder + 0.06*filler + 0.01*sand"}}
    recipes, unguarded = (search(model, extrapolate=flag, **goals).table for flag in (False, True))
    assert len(recipes) > 10
    assert np.abs(recipes[X.columns] @ litres - 1000).max() < 35
    assert np.abs(unguarded[X.columns] @ litres - 1000).max() > 100
    assert recipes.strength.max() < 1.1 * strength.max()
    np.testing.assert_allclose(recipes.cost, recipes[X.columns] @ [0.11, 0.06, 0, 0.01])


def test_a_grid_that_fits_the_mixtures_plane_is_kept():
    X = pd.DataFrame([row for row in itertools.product(range(4), repeat=3) if sum(row) == 3], columns=list("abc")) / 3
    front = fs.sweep(plane(X), points=11, maximize=["u", "v"])
    assert (front.evaluated, front.skipped, len(front)) == (66, 11**3 - 66, 11)
    assert fs.sweep(plane(X), points=11, maximize=["a", "b"], extrapolate=True).table[["a", "b"]].sum(axis=1)[0] == 2
    defined = fs.sweep(plane(X), points=11, maximize=["u", "v"], define={"c": "1 - a - b"}, extrapolate=True)
    assert (defined.evaluated, defined.feasible) == (121, 66)
    assert defined.table.c.min() == 0


def test_a_given_grid_off_the_plane_names_the_remedy(mixture):
    model = mixture()
    with pytest.raises(fs.InfeasibleError, match=r"1,331 settings were skipped.*define"):
        fs.sweep(model, fs.Grid.over(model, 11), **GOALS)


def test_a_defined_input_against_brute_force(mixture):
    model = mixture()
    runs, grid = model._training.table()[["a", "b", "c"]], fs.Grid.over(model, 40)
    table = fs.Grid({"a": grid.axes["a"], "b": grid.axes["b"]}).table().eval("c = 1 - a - b")
    table[["u", "v"]] = model.predict(table)
    table["extrapolation"] = pareto.extrapolation(runs.to_numpy(), table[list(runs)].to_numpy())
    inside = table[table.extrapolation <= 1]
    feasible = inside[inside.c.between(runs.c.min(), runs.c.max())]
    expected = feasible[pareto.nondominated(feasible[["u", "v"]].to_numpy() * [1, -1])].reset_index(drop=True)
    for search in ({"grid": grid}, {"points": 40}):
        front = fs.sweep(model, define={"c": "1 - a - b"}, **search, **GOALS)
        assert (front.evaluated, front.skipped, front.feasible) == (len(inside), 1600 - len(inside), len(feasible))
        pd.testing.assert_frame_equal(front.table[list(expected)], expected)


def test_a_mixture_with_one_share_fixed(mixture):
    table = fs.sweep(mixture(4), points=30, bounds={"a": 0.25}, **GOALS).table
    assert set(table.a) == {0.25}
    np.testing.assert_allclose(table[["b", "c", "d"]].sum(axis=1), 0.75)


def test_an_input_that_follows_from_a_level():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.random(15), "metal": ["Al", "Cu", "Fe"] * 5, "b": [2.7, 8.96, 7.87] * 5})
    table = fs.sweep(plane(X), points=9, by="metal", **GOALS).table
    np.testing.assert_allclose(table.b, [2.7, 8.96, 7.87])


def test_more_inputs_than_runs():
    X = pd.DataFrame(np.random.default_rng(0).random((3, 5)), columns=list("abcde"))
    model = fs.GaussianProcess().fit(X, pd.DataFrame({"u": X.a, "v": X.b}))
    for front in (fs.sweep(model, points=20, **GOALS), fs.nsga2(model, generations=5, **GOALS)):
        assert np.linalg.matrix_rank(pd.concat([X, front.table[list(X)]]) - X.mean(), 1e-9) == 2


def test_past_the_training_range_needs_extrapolate(edm_ml):
    wide = {"current": (4, 9, 0.5)}
    for search in ({"bounds": wide}, {"grid": fs.Grid.over(edm_ml, 5, wide)}):
        with pytest.raises(ValueError, match="extrapolate"):
            fs.sweep(edm_ml, minimize="current", **search)
        assert fs.sweep(edm_ml, minimize="current", extrapolate=True, **search).table.current[0] == 4
    by_hand = fs.sweep(edm_ml, fs.Grid({"material": "Copper", "current": [4.5, 5], "pulse": 4}), minimize="current")
    assert (by_hand.table.current[0], by_hand.skipped) == (5, 1)
