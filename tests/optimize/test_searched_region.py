import itertools
from functools import partial

import numpy as np
import pandas as pd
import pytest
from reference import pareto

import fastsurrogate as fs
from fastsurrogate.notices import collecting
from fastsurrogate.optimize.advice import advise

GOALS = {"minimize": "u", "maximize": "v"}


def plane(X):
    return fs.ResponseSurface(degree=1, transform=None).fit(X, pd.DataFrame({"u": X.a, "v": X.b}))


SEARCHES = [partial(fs.sweep, points=21), partial(fs.nsga2, population=20, generations=10)]


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("decimals", [17, 2])
@pytest.mark.parametrize("options", [{}, {"extrapolate": True}, {"bounds": {"a": (0.2, 0.5, 0.05)}}])
def test_a_mixture_adds_up_exactly(mixture, search, decimals, options):
    front = search(mixture(3, decimals), **options, **GOALS)
    assert len(front) >= 4
    np.testing.assert_allclose(front.table[["a", "b", "c"]].sum(axis=1), 1, rtol=1e-14)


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


@pytest.fixture(scope="module")
def lattice():
    rows = [row for row in itertools.product(range(4), repeat=3) if sum(row) == 3]
    return plane((pd.DataFrame(rows, columns=list("abc")) * 100 / 3).round())


@pytest.mark.parametrize("stepped", ["ab", "bc", "abc"])
def test_every_recipe_on_the_steps_is_tried(lattice, stepped):
    front = fs.sweep(lattice, bounds=dict.fromkeys(stepped, (0, 100, 5)), maximize=["a", "b", "c"])
    assert front.evaluated == len(front) == 231
    assert (front.table[list("abc")].sum(axis=1) == 100).all()


def test_unlike_steps_and_a_grid_made_by_hand_keep_the_total(lattice):
    steps = {"a": (0, 100, 5), "b": (0, 100, 4), "c": (0, 100, 3)}
    recipes = {row for row in itertools.product(*(range(0, 101, one[2]) for one in steps.values())) if sum(row) == 100}
    grid = fs.Grid({name: range(0, 101, one[2]) for name, one in steps.items()})
    for search in ({"bounds": steps}, {"grid": grid, "extrapolate": True}):
        front = fs.sweep(lattice, maximize=["a", "b", "c"], **search)
        assert set(map(tuple, front.table[list("abc")].to_numpy())) == recipes
    assert front.skipped + front.evaluated == grid.size


@pytest.mark.parametrize("search", [fs.sweep, fs.optimum])
@pytest.mark.parametrize("by", "abc")
def test_any_part_of_a_mixture_can_have_a_front_for_each_value(lattice, search, by):
    front = search(lattice, bounds=dict.fromkeys("abc", (0, 100, 50)), by=by, maximize="u")
    assert front.table[by].tolist() == [0, 50, 100]
    assert (front.table[list("abc")].sum(axis=1) == 100).all()


@pytest.mark.parametrize("scattered", ["a", "b", "c", "ac", "abc"])
def test_a_mixture_keeps_its_total_whichever_parts_scatter(lattice, scattered):
    define = {"off": "abs(a + b + c - 100)"} | {f"var_{k}": f"({k} - 30)^2" for k in "ab"} | {"var_c": "(c - 40)^2"}
    goals = {"define": define, "minimize": list(define), "tolerance": dict.fromkeys(scattered, 3)}
    pick = fs.sweep(lattice, bounds={"a": 30, "b": 30}, **goals).table.iloc[0]
    assert pick.off < 1e-12
    assert [pick[f"var_{k}"] for k in scattered] == pytest.approx([6 if scattered == "abc" else 9] * len(scattered))


def test_the_last_part_is_shown_as_round_as_the_others(mixture):
    front = fs.sweep(mixture(), bounds={"a": 0.4, "b": 0.3}, maximize="u")
    assert advise(front).table.c.iloc[0] == 0.3


@pytest.mark.parametrize("search", [fs.sweep, partial(fs.sweep, prune=True), fs.optimum])
@pytest.mark.parametrize(("limit", "b"), [("a + b <= 0.3", 0.2), ("a + b < 0.8", 0.6), ("b <= 0.3 - a", 0.2)])
def test_steps_that_land_on_a_limit_count_as_typed(search, limit, b):
    model = plane(pd.DataFrame(itertools.product([0, 1], repeat=2), columns=["a", "b"]))
    assert search(model, bounds={"a": 0.1, "b": (0, 1, 0.1)}, maximize="v", limits=limit).table.b[0] == b


def test_a_total_that_the_bounds_cannot_meet_is_named(lattice):
    with pytest.raises(ValueError, match=r"'a', 'b', 'c' must add up to a total of 100, but .* at least 110"):
        fs.sweep(lattice, bounds={"a": (60, 80), "b": (50, 70)}, maximize="u")


@pytest.mark.parametrize("search", [fs.optimum, *SEARCHES, partial(fs.sweep, points=21, prune=True)])
@pytest.mark.parametrize("parts", [3, 4])
def test_a_total_of_some_parts_leaves_the_rest_to_the_others(mixture, search, parts):
    pick = search(mixture(parts, 2), mixture={("a", "b"): 0.6}, maximize="v").table.iloc[0]
    assert (pick.a + pick.b, pick[list("abcd")[:parts]].sum()) == pytest.approx((0.6, 1), rel=1e-14)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"mixture": {("a", "b", "c"): 90}}, r"In the runs a \+ b \+ c is 100, and not 90"),
        ({"bounds": {"a": [21, 31], "b": [20, 30], "c": [40, 50]}}, r"do not let a \+ b \+ c be 100"),
    ],
)
def test_a_total_that_leaves_nothing_to_search_is_named(lattice, given, message):
    with pytest.raises(fs.InfeasibleError, match=message):
        fs.sweep(lattice, maximize="u", **given)


@pytest.mark.parametrize("order", ["abcd", "dbca"])
def test_a_trace_additive_is_searched_over_its_range(order):
    random = np.random.default_rng(0)
    trace = random.uniform(0, 0.2, 30)
    X = pd.DataFrame(random.dirichlet([2, 2, 2], 30) * (100 - trace[:, None]), columns=list("abc")).assign(d=trace)
    pick = fs.optimum(plane(X[list(order)]), maximize="d").table.iloc[0]
    assert (pick.d, pick[list(order)].sum()) == pytest.approx((trace.max(), 100))


@pytest.mark.parametrize("seed", range(12))
def test_a_small_process_input_is_no_part_of_a_rounded_mixture(seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame((100 * random.dirichlet([1.5] * 3, 40)).round(), columns=list("abc"))
    pick = fs.sweep(plane(X.assign(d=10 ** random.uniform(-3, 0, 40))), points=5, maximize="d").table.iloc[0]
    assert pick.a + pick.b + pick.c == pytest.approx(100)


def test_the_pure_parts_and_their_rounded_centroid_are_a_mixture():
    X = pd.DataFrame([*np.eye(3), [0.33] * 3], columns=list("abc"))
    with collecting():
        table = fs.sweep(plane(X), points=5, maximize=["a", "b", "c"]).table
    np.testing.assert_allclose(table[list("abc")].sum(axis=1), 1)


@pytest.mark.parametrize("seed", range(3))
def test_a_composite_design_whose_settings_were_read_back_has_no_far_corners(seed):
    planned = np.vstack([*itertools.product([-1, 1], repeat=3), 1.68 * np.eye(3), -1.68 * np.eye(3), np.zeros((6, 3))])
    X = pd.DataFrame(planned + np.random.default_rng(seed).normal(0, 0.02, planned.shape), columns=list("abc"))
    model = plane(X)
    assert fs.optimum(model, define={"s": "a + b + c"}, maximize="s").table.s[0] == pytest.approx(3, abs=0.2)
    assert model.extrapolation(pd.DataFrame([[1.1, 1.1, 0], [0.8, 0, 0]], columns=list("abc"))).max() < 1


def test_limits_that_conflict_are_not_said_to_be_met_nowhere(lattice):
    with pytest.raises(fs.InfeasibleError, match="each can be met, but not all together"):
        fs.optimum(lattice, limits=["u > 80", "u < 20"])


def test_a_total_that_the_runs_do_not_show():
    X = pd.DataFrame(itertools.product([0, 1], repeat=3), columns=list("abc"))
    table = fs.sweep(plane(X), points=5, mixture={("a", "b"): 1.5}, maximize=["u", "v"]).table
    assert (table.a + table.b).tolist() == [1.5] * 3


@pytest.mark.parametrize("search", SEARCHES)
def test_each_level_is_searched_within_its_own_range(search):
    flows = {"dry": [0], "mist": [21, 25, 29], "flood": [200, 400, 600]}
    X = pd.DataFrame([(k, a, b) for k in flows for a in flows[k] for b in (1, 2, 3)], columns=["coolant", "a", "b"])
    front = search(plane(X), maximize="u", by="coolant")
    assert front.table.a.tolist() == pytest.approx([0, 600, 29], rel=0.02)
    assert front.notices == []


def test_a_slip_is_not_recommended_and_does_not_coarsen_the_grid():
    X = pd.DataFrame(itertools.product([160, 180, 200], [1, 2, 3], "pq"), columns=["a", "b", "tool"])
    X.loc[17, "a"], X.loc[3, "tool"] = 2000, "x"
    with collecting():
        front = fs.sweep(plane(X), points=5, maximize=["u", "v"], minimize="a", by="tool")
    assert sorted(set(front.table.a)) == [160, 170, 180, 190, 200]
    assert set(front.table.tool) == {"p", "q"}
    assert front.measured.a.max() == 200
    assert "lone-level" in [notice.code for notice in front.notices]


def test_only_a_pick_at_the_edge_is_said_to_be_held_back():
    axial = 2**0.5 * np.vstack([np.eye(2), -np.eye(2)])
    X = pd.DataFrame([*itertools.product([-1, 1], repeat=2), *axial, (0, 0)], columns=["a", "b"])
    goals = {"define": {"sum": "a + b", "near": "(a - 0.5)^2 + b^2"}, "maximize": "sum", "minimize": "near"}
    front = fs.sweep(plane(X), points=101, **goals)
    assert front.picks["sum"]["max sum"] == pytest.approx(2, abs=0.03)
    (notice,) = front.notices
    assert (notice.code, "max sum" in notice.text, "near" in notice.text) == ("region-edge", True, False)


@pytest.mark.parametrize("search", [fs.optimum, partial(fs.sweep, points=60), partial(fs.sweep, points=60, prune=True)])
def test_settings_among_failed_runs_are_not_recommended(search):
    X = pd.DataFrame(itertools.product(range(6), repeat=2), columns=["a", "b"])
    u = (X.a + X.b + 0.0).rename("u")
    model = fs.ResponseSurface(degree=1).fit(X, u.astype(object).mask(u > 7, "failed"))
    with collecting():
        assert 7 <= search(model, maximize="u").table.u[0] <= 8.001


def test_a_lone_failure_is_only_warned_of():
    X = pd.DataFrame(itertools.product(range(4), repeat=2), columns=["a", "b"])
    u = (X.a + X.b + 0.0).rename("u")
    model = fs.ResponseSurface(degree=1).fit(X, u.astype(object).mask(u == 6, "failed"))
    with collecting() as notices:
        assert fs.optimum(model, maximize="u").table.u[0] == pytest.approx(6)
        fs.optimum(model, minimize="u")
    assert ["row 15" in notice.text for notice in notices if notice.code == "near-failure"] == [True]


def test_a_hypercube_is_searched_to_the_corners_of_its_box():
    random = np.random.default_rng(0)
    X = pd.DataFrame((random.random((5, 40)).argsort().T + random.random((40, 5))) / 40, columns=list("abcde"))
    front = fs.sweep(plane(X), points=3, bounds=dict.fromkeys(X, (0, 1)), define={"s": "a+b+c+d+e"}, minimize="s")
    assert (front.skipped, front.table.s[0], front.notices) == (0, 0, [])


def test_an_input_in_logs_is_gridded_in_logs():
    X = pd.DataFrame({"a": np.geomspace(0.001, 10, 9)})
    model = fs.GaussianProcess(log_inputs=["a"]).fit(X, np.log10(X.a).rename("u"))
    table = fs.sweep(model, points=5, minimize="a", maximize="u").table
    np.testing.assert_allclose(table.a, [0.001, 0.01, 0.1, 1, 10])
    np.testing.assert_allclose(table.u, model.predict(table))
    assert 0.03 < fs.nsga2(model, minimize="a", maximize="u", generations=1).table.a.median() < 0.3


def test_a_defined_input_against_brute_force(mixture):
    model = mixture()
    runs, grid = model._training.table()[["a", "b", "c"]], fs.Grid.over(model, 40)
    table = fs.Grid({"a": grid.axes["a"], "b": grid.axes["b"]}).table().eval("c = 1 - a - b")
    table[["u", "v"]] = model.predict(table)
    table["extrapolation"] = model._surrogate.region.extrapolation(table[list(runs)].to_numpy().T)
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
