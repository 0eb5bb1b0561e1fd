import itertools

import numpy as np
import pandas as pd
import pydoe
import pytest
from reference.designs import discrepancy, mean_variance, quadratic
from scipy.spatial.distance import pdist
from scipy.stats import qmc

import fastsurrogate as fs
from fastsurrogate.designs.space_filling import space_filling
from fastsurrogate.space.space import Space

PROCESS = {"T": (160, 200), "P": (1, 5), "time": (0.1, 0.75)}
BLEND, TOTAL = dict.fromkeys("abc", (0, 100)), {("a", "b", "c"): 100}
KINDS = ["optimal", "screening", "ccd", "box-behnken", "space-filling", "taguchi"]


def cube(inputs):
    return {f"x{k}": (-1, 1) for k in range(inputs)}


def notices(sheet):
    return {notice.code: notice.text for notice in sheet.attrs["notices"]}


def uniform(inputs):
    return qmc.Sobol(inputs, rng=0).random(4096) * 2 - 1


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_gives_round_settings_in_random_order(kind):
    factors = PROCESS | {"tool": ["A", "B"], "passes": (2, 6, 2), "bed": 60}
    sheet = fs.design(factors, kind=kind)
    assert list(sheet) == list(factors)
    assert all(sheet[name].between(*ends).all() for name, ends in PROCESS.items())
    assert set(sheet["tool"]) == {"A", "B"}
    assert set(sheet["passes"]) <= {2, 4, 6}
    assert set(sheet["bed"]) == {60}
    pd.testing.assert_frame_equal(sheet[list(PROCESS)], sheet[list(PROCESS)].round(3), check_exact=True)
    assert "estimable" in notices(sheet)
    assert sheet.equals(fs.design(factors, kind=kind))
    assert not sheet.equals(fs.design(factors, kind=kind, random_state=1))


@pytest.mark.parametrize(
    "classical", [pydoe.bbdesign(3), pydoe.ccdesign(3, (0, 3), face="faced"), pydoe.ccdesign(4, (0, 2), face="faced")]
)
def test_an_optimal_design_is_as_good_as_the_classical_one(classical):
    runs, inputs = classical.shape
    sheet = fs.design(cube(inputs), runs).to_numpy()
    assert mean_variance(sheet, uniform(inputs)) <= 1.001 * mean_variance(classical, uniform(inputs))


def test_one_factor_gets_the_known_optimum():
    assert sorted(fs.design({"x": (10, 20)}, 8)["x"]) == [10, 10, 15, 15, 15, 15, 20, 20]


def test_near_twins_are_true_repeats():
    parts = {"a": (40, 80), "b": (0, 40), "c": (5, 30)}
    assert pdist(fs.design(parts, 12, mixture={("a", "b", "c"): 100}).drop_duplicates()).min() > 1


def test_a_mixture_is_as_good_as_the_simplex_centroid_design():
    sheet = fs.design(BLEND, 7, mixture=TOTAL).to_numpy()[:, :2] / 100
    recipes = np.diff(np.sort(uniform(2) + 1) / 2, prepend=0)
    assert mean_variance(sheet, recipes) <= 1.001 * mean_variance(pydoe.simplex_centroid_design(3)[:, :2], recipes)


@pytest.mark.parametrize("kind", ["optimal", "screening", "space-filling"])
@pytest.mark.parametrize("parts", [{"a": (10, 60, 5), "b": (0.5, 33.3)}, dict.fromkeys("abc", (0, 100, 10))])
def test_totals_steps_and_limits_hold(kind, parts):
    sheet = fs.design(BLEND | parts | {"T": (1, 2)}, 16, kind=kind, mixture=TOTAL, limits=["a * T < 80", "c >= b"])
    assert len(sheet) == 16
    np.testing.assert_allclose(sheet[["a", "b", "c"]].sum(axis=1), 100, 1e-14)
    assert (sheet["a"] % 5 == 0).all()
    assert sheet["b"].between(*parts["b"][:2]).all()
    assert sheet.eval("(a * T < 80) & (c >= b)").all()
    assert sheet.equals(sheet.round(2))
    assert "estimable" in notices(sheet)


@pytest.mark.parametrize("top", [55, 50.4, 50.21])
def test_runs_reach_the_ends_of_a_thin_region(top):
    sheet = fs.design({"a": (0, 100), "b": (0, 100)}, 8, limits=f"50.2 <= a + b <= {top}")
    assert (sheet["a"] + sheet["b"]).between(50.2 - 1e-9, top + 1e-9).all()
    assert (sheet.min() < 0.5).all()
    assert sheet["a"].between(20, 32).any()


def test_steps_are_fine_enough_for_every_term():
    trace = fs.design(BLEND | {"c": (0, 0.3)}, 8, mixture=TOTAL)
    band = fs.design({"a": (0, 100), "b": (0, 100)}, 8, limits="99 <= a + b <= 101")
    for sheet in (trace, band):
        assert "with no aliases" in notices(sheet)["estimable"]


def test_existing_runs_are_complemented():
    corners = pd.DataFrame(pydoe.ff2n(3), columns=list(cube(3))).assign(y=np.nan)
    added = fs.design(cube(3), 7, existing=corners).to_numpy()
    composite = pydoe.ccdesign(3, (0, 1), face="faced")
    both = np.vstack([pydoe.ff2n(3), added])
    assert mean_variance(both, uniform(3)) <= 1.001 * mean_variance(composite, uniform(3))
    assert len(fs.design(cube(3), 3, existing=corners)) == 3
    assert np.abs(fs.design(cube(3), kind="ccd", existing=corners)).sum(axis=1).tolist().count(1) == 6
    assert len(fs.design(cube(3), kind="ccd", existing=corners)) == 9
    left = pd.DataFrame({"x0": [-1, -1, -0.3, -0.3], "x1": [-0.5, 0.5, -0.5, 0.5]})
    assert (fs.design(cube(2), 3, kind="space-filling", existing=left)["x0"] > 0).all()


@pytest.mark.parametrize(("kind", "inputs", "runs"), [("ccd", 2, 11), ("ccd", 5, 29), ("box-behnken", 3, 15)])
def test_classical_designs_estimate_a_quadratic(kind, inputs, runs):
    sheet = fs.design(cube(inputs), kind=kind)
    assert len(sheet) == runs
    assert np.linalg.matrix_rank(terms := quadratic(sheet.to_numpy())) == terms.shape[1]
    assert list(notices(sheet)) == ["estimable"]
    assert [len(fs.design(cube(inputs), more, kind=kind)) for more in (runs - 2, 3 * runs)] == [runs - 2, 3 * runs]


@pytest.mark.parametrize("levels", [(-1, 1), [-1, 1]])
@pytest.mark.parametrize(("inputs", "runs"), [(2, None), (4, None), (7, None), (7, 8), (7, 12), (5, 16), (11, 24)])
def test_screening_has_orthogonal_main_effects_and_names_their_aliases(inputs, runs, levels):
    sheet = fs.design(dict.fromkeys("ABCDEFGHIJK"[:inputs], levels), runs, kind="screening")
    X = sheet.to_numpy(float)
    assert len(X) == runs if runs else len(X) <= 2 * inputs + 6
    assert np.count_nonzero(X.T @ X) == inputs
    overlap = max(np.abs((a * b) @ X).max() for a, b in itertools.combinations(X.T, 2))
    assert ("aliased-effects" in notices(sheet)) == (overlap == len(X))
    assert ("partly-aliased-effects" in notices(sheet)) == (0 < overlap < len(X))
    assert bool(overlap) == (runs is not None and runs < 2 * inputs)


@pytest.mark.parametrize(("inputs", "runs"), [(2, 10), (5, 30)])
def test_a_space_filling_design_is_a_latin_hypercube_spread_as_well_as_scipys(inputs, runs):
    points = fs.design(cube(inputs), runs, kind="space-filling").to_numpy() / 2
    np.testing.assert_array_equal(np.sort(np.floor((points.T + 0.5) * runs)), np.tile(np.arange(runs), (inputs, 1)))
    theirs = qmc.LatinHypercube(inputs, optimization="random-cd", rng=0).random(runs) - 0.5
    assert discrepancy(points) <= discrepancy(theirs)
    assert pdist(points).min() >= pdist(theirs).min()


def test_space_filling_takes_each_level_equally_and_repeats_no_setting():
    sheet = fs.design({"tool": ["A", "B", "C"], "n": [1, 2, 4, 8]}, 12, kind="space-filling")
    assert not sheet.duplicated().any()


def test_a_range_in_logs_is_filled_in_logs():
    space = Space.of({"dose": (1e-12, 1), "T": (0, 1)}, logs=["dose"])
    doses = space_filling(space, 12, np.random.default_rng(0))[0]
    assert sorted(np.floor(np.log10(doses))) == list(range(-12, 0))


def test_a_sheet_says_when_it_cannot_estimate_main_effects():
    assert list(notices(fs.design(cube(6), 4, kind="space-filling"))) == ["not-estimable"]


def test_threads_change_nothing():
    sheets = []
    for threads in (1, 3):
        fs.set_threads(threads)
        sheets.append(fs.design(PROCESS, 13))
    fs.set_threads(None)
    assert sheets[0].equals(sheets[1])


@pytest.mark.parametrize(
    ("factors", "options", "message"),
    [
        (PROCESS, {"runs": 9}, "9 runs are too few.*10 terms"),
        (BLEND, {"runs": 5, "mixture": TOTAL}, "too few.*6 terms"),
        (PROCESS, {"runs": 3, "kind": "screening"}, "too few.*4 terms"),
        (PROCESS, {"runs": 14, "kind": "ccd"}, "too few.*needs 15"),
        (PROCESS, {"runs": 4, "kind": "taguchi"}, "L4 does not hold"),
        (PROCESS, {"runs": 0}, "runs must be"),
        (PROCESS, {"runs": 10**6}, "runs must be"),
        (PROCESS, {"kind": "best"}, "kind must be"),
        ({"T": (160, 200)}, {"limits": "T > 1000", "kind": "space-filling"}, "no setting.*T > 1000"),
        (PROCESS, {"limits": "T + P < 200", "kind": "ccd"}, "cannot keep to the limit T \\+ P < 200"),
        (BLEND, {"mixture": {("a", "b", "c"): 400}}, "at most 300"),
        (BLEND, {"mixture": TOTAL, "kind": "box-behnken"}, "mixture"),
        (PROCESS, {"existing": pd.DataFrame({"T": [170]})}, "'P'"),
        (cube(2), {"kind": "box-behnken"}, "from 3 to"),
        (cube(40), {}, "861 terms"),
        ({"a": (0, 3, 1), "b": (0, 3, 1)}, {"limits": "a + b <= 0"}, "no room"),
        (PROCESS | {"current": (5, 9, 13)}, {}, "give levels as a list"),
        ({"T": 170}, {}, "no factor is free"),
    ],
)
def test_impossible_plans_name_the_cause(factors, options, message):
    with pytest.raises(ValueError, match=message):
        fs.design(factors, **options)
