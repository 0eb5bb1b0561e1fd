"""A pruned sweep gives the full scan's front, bit for bit."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import pareto

import fastsurrogate as fs
from fastsurrogate.optimize.sweep import method
from fastsurrogate.optimize.sweep.pruning import branching, functions, rounds
from fastsurrogate.optimize.sweep.search import quick_points

pytestmark = pytest.mark.filterwarnings("ignore::fastsurrogate.SurrogateWarning")

DEFINE = {
    "cost": "abs(a - 0.5) + (tool == 'hard') + min(w, 2)",
    "steps": "max(0, min(1, 4 * u - 3))",
    "root": "sqrt(v + 0.5)",
}


@pytest.fixture(scope="module")
def models(plant, plant_model):
    X, Y = plant
    some = X.tool != "hard"
    return {
        "default": plant_model,
        "matern in logs": fs.GaussianProcess(kernel="matern52", log_inputs=["b"], response_range={"u": (0.3, 1.9)}).fit(
            X, Y
        ),
        "lssvm": fs.LSSVM().fit(X, Y),
        "surface": fs.ResponseSurface().fit(X, Y),
        "several": [
            fs.GaussianProcess(kernel="matern32").fit(X[["c", "tool", "a"]], Y.u),
            fs.LSSVM(kernel="poly", log_inputs=["b"]).fit(X[["b", "a"]], Y.v),
            fs.GaussianProcess().fit(X[some][["c"]], Y.w[some]),
        ],
    }


@pytest.fixture(scope="module")
def smooth():
    """Six inputs, and three responses that conflict."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.random((50, 6)), columns=list("abcdef"))
    Y = (X.to_numpy()[:, None] - random.uniform(-0.5, 1.5, (3, 6))) ** 2 @ np.linspace(0.5, 1, 6)
    return fs.GaussianProcess().fit(X, pd.DataFrame(Y + random.normal(0, 0.01, Y.shape), columns=list("uvw")))


def counts(front):
    return front.skipped, front.evaluated, front.pruned, front.feasible


def assert_pruning_changes_nothing(model, grid=None, **goals):
    """Returns the pruned front, or None if no point is feasible."""
    try:
        scanned = fs.sweep(model, grid, prune=False, **goals)
    except fs.InfeasibleError as error:
        with pytest.raises(fs.InfeasibleError) as raised:
            fs.sweep(model, grid, prune=True, **goals)
        assert raised.value.limits == error.limits  # noqa: PT017
        return None
    pruned = fs.sweep(model, grid, prune=True, **goals)
    assert pruned.table.equals(scanned.table)
    assert pruned.picks.equals(scanned.picks)
    assert sum(counts(pruned)[:3]) == scanned.skipped + scanned.evaluated
    assert not scanned.pruned
    return pruned


@settings(max_examples=70)
@given(
    name=st.sampled_from(["default", "default", "matern in logs", "lssvm", "surface", "several"]),
    order=st.permutations(["a", "tool", "b", "c"]),
    lengths=st.tuples(*[st.sampled_from([1, 2, 7, 16, 33])] * 3),
    shuffled=st.booleans(),
    sifting_share=st.sampled_from([1e-9, 99]),
    objectives=st.lists(st.sampled_from(["u", "v", "w", "a", *DEFINE]), min_size=1, max_size=4, unique=True),
    minimised=st.integers(0, 4),
    limits=st.lists(
        st.sampled_from(["u <= 1.5", "u > 0.6", "0.5 <= w <= 3", "b <= 1.2", "cost <= 2.2", "v < -0.3"]), max_size=2
    ),
    options=st.fixed_dictionaries(
        {"extrapolate": st.booleans()},
        optional={"by": st.just("tool"), "resolution": st.just(0.05), "target": st.just({"c": 0.4})},
    ),
)
def test_any_family_grid_and_goals(
    plant, models, name, order, lengths, shuffled, sifting_share, objectives, minimised, limits, options
):
    ranges = plant[0][list("abc")].quantile([0.05, 0.95])
    axes = {k: np.linspace(*ranges[k], length) for k, length in zip("abc", lengths, strict=True)}
    axes["a"] = np.random.default_rng(0).permutation(axes["a"]) if shuffled else axes["a"]
    axes["tool"] = ["worn", "hard", "soft"]
    goals = {"minimize": objectives[:minimised], "maximize": objectives[minimised:], "limits": limits, **options}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(branching, "_SIFTING_SHARE", sifting_share)
        assert_pruning_changes_nothing(models[name], fs.Grid({k: axes[k] for k in order}), define=DEFINE, **goals)


@pytest.mark.parametrize(
    "goals",
    [
        {"minimize": "u", "maximize": "w", "limits": ["v <= -0.4", "w >= 1"], "confidence": 0.9},
        {"minimize": "v", "limits": "cost <= 1.6", "define": DEFINE, "confidence": 0.8},
        {"target": {"u": 1.0, "w": 2.0}},
        {"minimize": ["u", "v"], "tolerance": {"a": 0.05, "c": 0.1}, "limits": "w <= 4"},
        {"limits": ["0.9 <= u <= 1.2", "v <= -0.4"]},
        {"minimize": ["u", "v"], "define": {"b": "a + 0.4 + 0.2 * sin(c)"}},
        {"minimize": ["u", "v"], "maximize": "w", "resolution": 0.1},
    ],
    ids=["confidence", "confidence in a formula", "target", "tolerance", "limits alone", "defined input", "resolution"],
)
def test_each_goal_prunes(plant_model, goals):
    assert assert_pruning_changes_nothing(plant_model, points=20, **goals).pruned


@pytest.mark.parametrize("bounds", [None, dict.fromkeys("abcd", (0, 0.7, 0.02))])
def test_a_mixture_prunes(mixture, bounds):
    goals = {"maximize": ["u", "v"], "bounds": bounds, "extrapolate": bool(bounds)}
    assert assert_pruning_changes_nothing(mixture(4), points=30, **goals).pruned


def test_a_sum_of_evolved_trees_prunes(plant):
    model = fs.MGGP(generations=5).fit(plant[0], plant[1][["u", "v"]])
    assert assert_pruning_changes_nothing(model, points=30, minimize=["u", "v"]).pruned


@pytest.mark.parametrize("shape", [(3000,), (2, 900), (900, 2), (150, 150)])
def test_grids_that_fold_in_other_places(plant, shape):
    X = plant[0][["a", "c"][: len(shape)]]
    grid = fs.Grid({k: np.linspace(0.1, 0.9, length) for k, length in zip(X, shape, strict=True)})
    assert_pruning_changes_nothing(fs.GaussianProcess().fit(X, plant[1][["u", "w"]]), grid, minimize=["u", "w"])


def test_the_front_is_that_of_brute_force_with_ties(smooth):
    grid, goals = fs.Grid.over(smooth, 4), {"define": {"q": "max(a, b)", "r": "max(u, 2)"}, "extrapolate": True}
    table = grid.table().assign(u=smooth.predict_grid(grid)[..., 0].ravel())
    values = np.column_stack([-np.maximum(table.a, table.b), np.maximum(table.u, 2)])
    front = fs.sweep(smooth, grid, maximize="q", minimize="r", prune=True, **goals)
    assert len(np.unique(values, axis=0)) < 0.9 * len(values)
    assert front.pruned > grid.size / 2
    assert np.array_equal(front.table[list(table)], table[pareto.nondominated(values)])


@pytest.mark.parametrize("sign", [1, -1])
def test_a_plateau_at_the_end_of_a_range_is_pruned_like_any_slope(smooth, monkeypatch, sign):
    X, (u, v, _) = pd.DataFrame(smooth._training.codes.T, columns=list("abcdef")), smooth._training.measured
    Y = pd.DataFrame({"u": sign * (u - u.min()), "v": v})
    goals = {"minimize": ["u", "v"]} if sign > 0 else {"minimize": "v", "maximize": "u"}
    held, free = (
        fs.GaussianProcess(transform=None, response_range=ends).fit(X, Y)
        for ends in ({"u": (0, None) if sign > 0 else (None, 0)}, None)
    )
    front = assert_pruning_changes_nothing(held, points=9, limits="-1 <= u <= 1", **goals)
    assert (front.table.u.abs() < 1e-3).mean() > 0.1
    boxes, test = [], branching.Pruner.test
    monkeypatch.setattr(branching.Pruner, "test", lambda *given: boxes[-1].append(len(given[1])) or test(*given))
    for model in (held, free):
        boxes.append([])
        fs.sweep(model, points=60, **goals)
    assert sum(boxes[0]) < 1.5 * sum(boxes[1])


def test_a_bound_that_is_too_tight_changes_the_front(smooth, monkeypatch):
    fill = functions.ExpansionEnclosure.fill

    def too_tight(self, ends, bounds, plane):
        shares = fill(self, ends, bounds, plane)
        bounds += np.ptp(bounds, axis=0) * [[0.4], [-0.4]]
        return shares

    assert_pruning_changes_nothing(smooth, points=7, minimize=["u", "v"])
    monkeypatch.setattr(functions.ExpansionEnclosure, "fill", too_tight)
    with pytest.raises((AssertionError, fs.InfeasibleError)):
        assert_pruning_changes_nothing(smooth, points=7, minimize=["u", "v"])


@pytest.mark.parametrize("options", [{}, {"confidence": 0.9}])
def test_the_counts_do_not_depend_on_threads_or_executor(smooth, threads, monkeypatch, options):
    monkeypatch.setattr(rounds, "_SHORTEST_TASK", 1e5)
    search, fronts, steps = {"points": 11, "minimize": list("uvw"), "limits": "u <= 2.5", **options}, [], set()
    for count in (1, 3):
        threads(count)
        with fs.progress.listening(lambda task, done, total: steps.add((done, total))):
            fronts.append(
                assert_pruning_changes_nothing(smooth, **search)
                if count == 1
                else fs.sweep(smooth, prune=True, **search)
            )
    with ThreadPoolExecutor(2) as executor:
        fronts.append(fs.sweep(smooth, prune=True, executor=executor, **search))
    assert all(front.table.equals(fronts[0].table) and counts(front) == counts(fronts[0]) for front in fronts)
    assert len(totals := {total for _, total in steps}) == 2
    assert min(totals) > 8
    assert steps == {(done, total) for total in totals for done in range(total + 1)}


def test_a_grid_far_too_large_to_scan(smooth):
    front = fs.sweep(smooth, points=1000, minimize="u")
    assert front.skipped + front.evaluated + front.pruned == 10**18
    assert front.table.u[0] <= fs.sweep(smooth, points=10, minimize="u").table.u[0] + 1e-12
    with pytest.raises(ValueError, match="without pruning the limit is 1,000,000,000,000"):
        fs.sweep(smooth, points=101, minimize="u", prune=False)
    with pytest.raises(fs.InfeasibleError, match="u <= -9 is met nowhere"):
        fs.sweep(smooth, points=1000, minimize="v", limits="u <= -9")


def test_ties_are_pruned_too(smooth):
    front = fs.sweep(smooth, points=500, maximize="a", limits="u <= 99", extrapolate=True)
    assert front.evaluated < 10**6
    assert (front.table.iloc[0, 1:6] == smooth._training.codes.min(axis=1)[1:]).all()


def test_work_of_days_is_refused_and_loose_bounds_lead_to_a_scan(smooth, monkeypatch):
    hopeless = {"define": {"q": "sin(1e6 * (a + b + c + d + e + f)) - sin(1e6 * (f + e + d + c + b + a))"}}
    with pytest.raises(ValueError, match="days on"):
        fs.sweep(smooth, points=1000, minimize="q", **hopeless)
    monkeypatch.setattr(method, "_is_short", lambda full: False)
    assert not fs.sweep(smooth, points=9, minimize="q", prune=True, **hopeless).pruned


def test_auto_scans_a_small_grid_and_a_wrong_choice_is_named(smooth):
    assert not fs.sweep(smooth, minimize="u").pruned
    with pytest.raises(ValueError, match="prune must be one of"):
        fs.sweep(smooth, minimize="u", prune="yes")


def test_the_finest_grid_that_is_quick(smooth, monkeypatch):
    assert quick_points(smooth, minimize="u") >= 21
    monkeypatch.setattr(method, "_QUICK", 1.0)
    assert quick_points(smooth, minimize="u") is None
