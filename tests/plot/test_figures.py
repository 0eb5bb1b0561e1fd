import dataclasses
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.text import Text
from numpy.testing import assert_allclose

import fastsurrogate as fs
from fastsurrogate.plot.fronts import one_per_cell

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore::fastsurrogate.SurrogateWarning")

GOALS = {"minimize": ["Ra", "OC"], "maximize": ["MRR"], "limits": ["Ra <= 8", "OC <= 0.12"]}


def texts(figure):
    """Draw the figure, and return all that is written on it."""
    figure.savefig(io.BytesIO(), format="raw", dpi=30)
    return {text.get_text() for text in figure.findobj(Text) if text.get_visible()}


def marked(axes, marker):
    return np.vstack([line.get_xydata() for line in axes.lines if line.get_marker() == marker])


@pytest.fixture(scope="module")
def front(edm_ml):
    return fs.sweep(edm_ml, points=51, **GOALS)


@pytest.fixture(scope="module")
def validation(edm_ml):
    return fs.cross_validate(edm_ml)


def test_measured_against_predicted_marks_the_intervals_that_miss(validation):
    figure = fs.plot.measured_vs_predicted(validation)
    axes = figure.axes[0]
    assert_allclose(marked(axes, "o").T, [validation.measured["Ra"], validation.predictions["Ra"]])
    assert_allclose(
        np.array(axes.collections[0].get_segments())[:, :, 1].T, [validation.lower["Ra"], validation.upper["Ra"]]
    )
    assert len(marked(axes, "D")) == round(18 * (1 - validation.metrics.loc["Ra", "coverage"])) > 0
    assert {"Measured MRR", "Predicted OC"} <= texts(figure)


def test_residuals_are_differences_or_in_logs_ratios(edm):
    validation = fs.cross_validate(fs.ResponseSurface(transform={"MRR": "log"}), *edm)
    plain, logged = fs.plot.residuals(validation, ["Ra", "MRR"]).axes
    assert_allclose(marked(plain, "o")[:, 1], (validation.measured - validation.predictions)["Ra"])
    assert_allclose(marked(logged, "o")[:, 1], (validation.measured / validation.predictions)["MRR"])


def test_a_main_effect_is_the_average_over_the_runs_with_its_own_interval(edm, edm_ml):
    (axes,) = fs.plot.main_effects(edm_ml, "Ra", "current").axes
    current, curve = axes.lines[-1].get_xydata()[7]
    mean, covariance = edm_ml.predict(edm[0].assign(current=current), return_cov=True, noise=False)
    outline = axes.collections[0].get_paths()[0].vertices
    assert curve == pytest.approx(mean[:, 0].mean())
    assert outline[outline[:, 0] == current, 1].max() == pytest.approx(
        curve + 1.96 * covariance[..., 0].mean() ** 0.5, 1e-4
    )


def test_relevance_shows_length_scales_or_sobol_indices(edm, edm_ml):
    surface = fs.ResponseSurface().fit(*edm)
    for model, expected in [(edm_ml, edm_ml.relevance_.loc["Ra"]), (surface, fs.sensitivity(surface)["total"]["Ra"])]:
        axes = fs.plot.relevance(model).axes[0]
        names = [label.get_text() for label in axes.get_yticklabels()]
        assert_allclose([bar.get_width() for bar in axes.patches], expected[names])


def test_a_map_hatches_exactly_where_a_limit_is_broken(edm_ml):
    figure = fs.plot.contours(edm_ml, "pulse", "current", responses="MRR", limits=GOALS["limits"])
    assert {"MRR, material = Copper", "breaks a limit"} <= texts(figure)
    points = np.random.default_rng(0).uniform([2, 5], [7, 13], (200, 2))
    for code, axes in enumerate(figure.axes[:2]):
        roughness, _, overcut = edm_ml.predict(np.column_stack([np.full(200, code), points[:, ::-1]])).T
        hatched = axes.collections[1].get_paths()[0].contains_points(points)
        assert (hatched == ((roughness > 8) | (overcut > 0.12))).all()
        assert len(marked(axes, "o")) == 9


def test_a_map_of_a_mixture_stays_on_its_plane():
    shares = pd.DataFrame(np.random.default_rng(0).dirichlet([2, 2, 2], 20), columns=list("abc"))
    model = fs.ResponseSurface().fit(shares, shares["a"] * shares["b"])
    axes = fs.plot.contours(model).axes[0]
    middle = shares[[axes.get_xlabel(), axes.get_ylabel()]].mean().tolist()
    assert not any(path.contains_point(middle) for veil in axes.collections[1:] for path in veil.get_paths())


def test_the_front_shows_the_conflicting_pair_and_its_picks(front):
    figure = fs.plot.front(front)
    axes = figure.axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Ra (lower is better)", "MRR (higher is better)")
    assert_allclose(axes.collections[0].get_offsets(), front.table[["Ra", "MRR"]])
    assert_allclose(marked(axes, "*")[0], front.picks.loc["knee", ["Ra", "MRR"]].astype(float))
    assert {"min Ra, min OC", "max MRR", "knee"} <= texts(figure) & texts(fs.plot.front_3d(front))


def test_a_front_per_level_and_any_number_of_objectives(edm_ml):
    by_level = fs.sweep(edm_ml, points=11, by="material", **GOALS)
    assert "material = Copper" in texts(fs.plot.front(by_level)) & texts(fs.plot.front_3d(by_level))
    assert "predicted best" in texts(fs.plot.front(fs.sweep(edm_ml, points=5, minimize="Ra", by="material")))
    many = fs.sweep(edm_ml, points=5, minimize=["Ra", "OC", "current", "pulse"], maximize="MRR")
    assert len(fs.plot.front(many).axes) == 4


def test_a_huge_front_is_thinned_for_drawing(front):
    values = np.random.default_rng(0).dirichlet([1, 1, 1], 300_000)
    huge = dataclasses.replace(front, table=pd.DataFrame(values, columns=["Ra", "OC", "MRR"]))
    assert 10_000 < len(fs.plot.front(huge).axes[0].collections[0].get_offsets()) < 40_000


@given(st.integers(0, 99), st.sampled_from([2, 3]), st.integers(1, 500))
def test_thinning_leaves_a_point_near_every_point(seed, dimensions, count):
    points = np.random.default_rng(seed).random((dimensions, count)) ** 20
    kept = points[:, one_per_cell(list(points))]
    gaps = np.abs(points[:, :, None] - kept[:, None]).max(axis=0).min(axis=1)
    assert gaps.max() <= np.ptp(points, axis=1).max() / 75


def test_the_turning_study_figures():
    runs = fs.datasets.turning()[["texture", "speed", "feed", "depth", "Rz"]]
    X, y = runs.drop(columns="Rz"), runs["Rz"]
    analysis = fs.taguchi.analyze(X, y)
    figure = fs.plot.signal_to_noise(analysis)
    assert_allclose(marked(figure.axes[2], "o")[:, 1], analysis.signal_to_noise["feed"])
    assert marked(figure.axes[0], "*")[0, 0] == 1
    assert {"Groove", "0.06"} <= texts(figure)
    assert "augmented (81 rows)" in texts(fs.plot.augmentation(runs, fs.augment(runs), "Rz"))
    scores = fs.compare(X, y, [fs.LSSVM(), fs.ResponseSurface()], folds=3)
    assert_allclose([bar.get_width() for bar in fs.plot.comparison(scores, "r2").axes[0].patches], scores["r2"])
    model = fs.MGGP(population=30, generations=5, runs=1).fit(X, y)
    assert_allclose(marked(fs.plot.tradeoff(model).axes[0], "o"), model.tradeoff_[["complexity", "rmse"]])


def test_augmentation_leaves_out_empty_cells():
    runs = fs.datasets.turning()[["speed", "feed", "Rz"]]
    runs.loc[runs.index[3], "Rz"] = np.nan
    assert {"measured (26 rows)", "augmented (78 rows)"} <= texts(fs.plot.augmentation(runs, fs.augment(runs), "Rz"))


def test_dollars_and_markup_in_names_stay_text(edm):
    X = edm[0].set_axis([r"$\frac{$", "$a^$", "_<b>"], axis=1).replace("Copper", r"$\nope$")
    y = edm[1][["Ra", "MRR"]].set_axis(["$_$", "$^$"], axis=1)
    model = fs.LSSVM().fit(X, y)
    front = fs.sweep(model, points=5, minimize=["$_$", "$a^$"], maximize="$^$", by=r"$\frac{$")
    figures = [fs.plot.main_effects(model), fs.plot.contours(front), fs.plot.front_3d(front), fs.plot.relevance(model)]
    figures += [fs.plot.signal_to_noise(fs.taguchi.analyze(X, y)), fs.plot.residuals(model.loo())]
    assert all(any("$" in text for text in texts(figure)) for figure in figures)


def test_pyplot_is_never_loaded():
    script = "import sys, fastsurrogate as fs; fs.plot.front, fs.report; sys.exit('matplotlib.pyplot' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", script]) == 0


def test_a_notebook_gets_an_image(front):
    assert fs.plot.front(front)._repr_png_().startswith(b"\x89PNG")


def test_bad_arguments_are_named(edm, edm_ml, front):
    for call, message in [
        (lambda: fs.plot.front(front.table), "front must be the result of sweep"),
        (lambda: fs.plot.front(front, ["Ra", "Rz"]), "objectives names 'Rz'"),
        (lambda: fs.plot.front_3d(front, ["Ra", "OC"]), "three columns"),
        (lambda: fs.plot.residuals(edm_ml), "validation must be"),
        (lambda: fs.plot.tradeoff(edm_ml), "a fitted MGGP"),
        (lambda: fs.plot.main_effects(fs.LSSVM()), "a fitted model"),
        (lambda: fs.plot.contours(edm_ml, "material"), "x names 'material'"),
        (lambda: fs.plot.contours(edm_ml, "pulse", "pulse"), "both 'pulse'"),
        (lambda: fs.plot.contours(edm_ml, at={"material": "Brass"}), "'Brass' is not a level"),
        (lambda: fs.plot.contours(edm_ml, at={"pulse": 3}), "two numeric inputs"),
        (lambda: fs.plot.main_effects(fs.ResponseSurface(degree=1).fit(np.eye(130), np.arange(130))), "limit is 120"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_a_ternary_map_has_each_blend_in_its_place():
    blends = pd.DataFrame([(a, b, 100 - a - b) for a in range(20, 91, 10) for b in range(10, 101 - a, 10)])
    model = fs.ResponseSurface(degree=1).fit(blends.set_axis(list("abc"), axis=1), blends[2].rename("y"))
    figure = fs.plot.ternary(model, limits="y <= 35")
    axes = figure.axes[0]
    assert_allclose(marked(axes, "o")[:, 1], blends[2] / 70 * 0.75**0.5, atol=1e-12)
    hatched = axes.collections[1].get_paths()[0]
    assert [hatched.contains_point((0.5, height)) for height in (0.42, 0.45)] == [False, True]
    assert {"a", "b", "c"} <= texts(figure)


def test_an_input_in_logs_is_drawn_in_logs():
    X = pd.DataFrame({"conc": np.tile([0, *np.logspace(-3, 1, 5)], 3), "temp": np.repeat([1.0, 2, 3], 6)})
    model = fs.ResponseSurface(degree=1, log_inputs=["conc"]).fit(X, (np.log(X["conc"].clip(1e-4)) + X["temp"]).values)
    effect, surface = fs.plot.main_effects(model).axes[0], fs.plot.contours(model).axes[0]
    assert (effect.get_xscale(), surface.get_xscale(), surface.get_yscale()) == ("log", "log", "linear")
    conc, curve = effect.lines[-1].get_xydata().T
    assert_allclose(curve, np.log(conc) + 2, atol=1e-6)
    assert len(marked(surface, "o")) == 15


def test_the_strongest_interaction_comes_first():
    X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (30, 3)), columns=list("abc"))
    model = fs.ResponseSurface().fit(X, (X["a"] + 2 * X["b"] * X["c"]).rename("y"))
    axes = fs.plot.interactions(model).axes[0]
    assert (axes.get_xlabel(), axes.get_legend().get_title().get_text()) == ("b", "c")
    b, curve = axes.lines[-1].get_xydata().T
    assert_allclose(curve, X["a"].mean() + 2 * b * X["c"].max(), atol=1e-6)


def test_residuals_in_run_order_follow_the_rows_and_skip_gaps(edm):
    X, y = edm[0].set_axis(range(5, 23)), edm[1]["Ra"].set_axis(range(5, 23))
    validation = fs.cross_validate(fs.ResponseSurface(degree=1), X, y.mask(y.index == 8))
    rows, errors = marked(fs.plot.residuals(validation, against="order").axes[0], "o").T
    assert rows.tolist() == [5, 6, 7, *range(9, 23)]
    assert_allclose(errors, (y - validation.predictions["Ra"]).drop(8))


def test_a_parts_main_effect_keeps_the_mixtures_total():
    shares = pd.DataFrame(np.random.default_rng(0).dirichlet([2, 2, 2], 20), columns=list("abc"))
    model = fs.ResponseSurface(degree=1).fit(shares, (shares["b"] + shares["c"]).rename("y"))
    a, curve = fs.plot.main_effects(model, inputs="a").axes[0].lines[-1].get_xydata().T
    b, other = fs.plot.main_effects(model, inputs="b").axes[0].lines[-1].get_xydata().T
    assert_allclose(curve, 1 - a, atol=1e-9)
    assert_allclose(other, 1 - (1 - b) * (shares["a"] / (1 - shares["b"])).mean(), atol=1e-9)


def test_bounds_and_discounted_readings_are_marked_and_squeeze_nothing():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": np.linspace(1, 2, 16)}, index=range(2, 18))
    y = (20 * X["x"] + random.normal(0, 0.2, 16)).astype(object).rename("y")
    y[5], y[17] = 240.0, ">39"
    model = fs.GaussianProcess().fit(X, y)
    figure = fs.plot.measured_vs_predicted(fs.cross_validate(model, folds=4))
    assert {"row 5: 240", "at least this"} <= texts(figure)
    assert marked(figure.axes[0], ">")[0, 0] == 39
    assert figure.axes[0].get_xlim()[1] < 45
    assert fs.plot.main_effects(model).axes[0].get_ylim()[1] < 45
