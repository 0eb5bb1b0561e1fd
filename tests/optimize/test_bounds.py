"""Every bound holds at every point of its box."""

import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import trees as naive

import fastsurrogate as fs
from fastsurrogate import _trees as trees
from fastsurrogate.models.kernel.expansion import KernelExpansion
from fastsurrogate.models.symbolic.tree_sum import OPERATOR_COSTS, TreeSum
from fastsurrogate.optimize.sweep.pruning.functions import enclosure_of
from fastsurrogate.optimize.sweep.pruning.intervals import tree_ends

BOXES, POINTS = 40, 64
FAMILIES = {
    "rbf": fs.GaussianProcess(kernel="rbf"),
    "matern52": fs.GaussianProcess(kernel="matern52"),
    "matern32": fs.GaussianProcess(kernel="matern32"),
    "noise-free": fs.GaussianProcess(kernel="rbf", noise_std=0),
    "noise-free matern52": fs.GaussianProcess(kernel="matern52", noise_std=0),
    "lssvm": fs.LSSVM(),
    "polynomial": fs.LSSVM(kernel="poly"),
    "surface": fs.ResponseSurface(),
}


@pytest.fixture(scope="module")
def functions():
    """Of two numbers from 0 to 1, the first of which calls for a warp, and one of three levels."""
    random = np.random.default_rng(0)
    a, b = random.random((2, 50))
    X = pd.DataFrame({"a": a, "b": b, "tool": random.choice(list("pqr"), 50)})
    exact = 3 * a * a - b * a + b + (X.tool == "q")
    rough = np.sin(6 * a**3) + np.cos(5 * b) * a + (X.tool == "q") + random.normal(scale=0.02, size=50)
    models = {name: model.fit(X, exact if "noise-free" in name else rough) for name, model in FAMILIES.items()}
    return {name: model._responses[0].function for name, model in models.items()}


def boxes(seed, width, reach=(-0.6, 1.6)):
    """Ends (2, 3, BOXES), and s (3, BOXES, POINTS) from −1 to 1 with the points there, corners among them."""
    random = np.random.default_rng(seed)
    low = np.vstack([random.uniform(*reach, (2, BOXES)), random.integers(3, size=BOXES)])
    high = low + np.array([[width], [width], [0]]) * random.choice([0, 0.1, 1, 1], (3, BOXES))
    high[2, :3] = 2
    s = random.uniform(-1.5, 1.5, (3, BOXES, POINTS)).clip(-1, 1)
    points = (low[..., None] + (high - low)[..., None] * (s + 1) / 2).clip(low[..., None], high[..., None])
    points[2] = points[2].round()
    return np.array([low, high]), s, points.reshape(3, -1)


def broken(function, enclosure, ends, s, points):
    """How many values lie outside their bounds or off their plane, and the bounds' widths over the values'."""
    function.mean(points, values := np.empty(points.shape[1]))
    values, bounds, plane = values.reshape(BOXES, POINTS), np.empty((2, BOXES)), np.empty((5, BOXES))
    enclosure.fill(ends, bounds, plane)
    with np.errstate(all="ignore"):
        off = np.abs(values - plane[0, :, None] - (plane[2:, :, None] * s).sum(axis=0))
        outside = (values < bounds[0, :, None]) | (values > bounds[1, :, None])
        # The points' own s is rounded.
        slack = 1e-15 * (np.abs(plane[2:]) * (1 + np.nan_to_num(2 / np.ptp(ends, axis=0), posinf=0))).sum(axis=0)
        return (outside | (off > (plane[1] + slack)[:, None])).sum(), np.ptp(bounds, axis=0) / np.ptp(values, axis=1)


@pytest.mark.parametrize("name", FAMILIES)
@settings(max_examples=25)
@given(seed=st.integers(0, 999), width=st.sampled_from([0, 1e-12, 1e-6, 1e-3, 0.03, 0.2, 1, 30]))
def test_a_fitted_functions_bounds_hold(functions, name, seed, width):
    assert not broken(functions[name], enclosure_of(functions[name]), *boxes(seed, width))[0]


def test_a_kernel_of_tiny_length_scales_does_not_hide_the_trend(functions):
    function = copy.copy(functions["rbf"])
    basis, count = replace(function.basis, length=function.basis.length / 300), function.centres.shape[1]
    KernelExpansion.__init__(
        function, basis, function.centres, np.append(np.full(count, 1e-4), function.weights[count:])
    )
    function.packed = basis.packed(function.centres, function.weights)
    wrong, ratios = broken(function, enclosure_of(function), *boxes(0, 0.3, (0, 0.7)))
    assert not wrong
    assert np.median(ratios[np.isfinite(ratios)]) < 1.6


def test_those_fits_have_warps_trends_and_huge_weights(functions):
    assert np.abs(functions["rbf"].basis.warp).max() > 0.05
    assert functions["rbf"].basis.order
    assert np.abs(functions["noise-free"].weights).sum() > 1e3


@pytest.mark.parametrize("name", [name for name in FAMILIES if "noise-free" not in name])
def test_bounds_on_small_boxes_are_tight(functions, name):
    _, ratios = broken(functions[name], enclosure_of(functions[name]), *boxes(0, 1e-3, (0, 1)))
    assert np.median(ratios[np.isfinite(ratios)]) < 1.6


@pytest.mark.parametrize(
    ("name", "allowance", "width"),
    [("rbf", "norm", 0.2), ("matern52", "norm", 0.2), ("matern32", "norm", 0.2), ("noise-free", "rounding", 1e-12)],
)
def test_a_bound_that_is_too_tight_is_caught(functions, name, allowance, width):
    enclosure = enclosure_of(functions[name])
    enclosure.norm /= 1000
    setattr(enclosure, allowance, getattr(enclosure, allowance) * (allowance == "norm"))
    assert broken(functions[name], enclosure, *boxes(0, width, (0, 1)))[0]


NUMBERS = st.integers(-30, 30).map(lambda tenths: tenths / 10)
LEAVES = st.one_of(
    st.builds(trees.variable, st.integers(0, 1), NUMBERS, NUMBERS),
    st.builds(trees.level, st.just(2), st.integers(0, 2)),
    st.builds(trees.constant, NUMBERS),
)
WIDTHS = st.sampled_from([0, 1e-12, 0.01, 0.5, 4, 1e3])


def trees_of(names):
    def grown(below):
        binary, unary = (st.sampled_from(sorted(set(names) & set(kind))) for kind in (naive.BINARY, naive.UNARY))
        return st.builds(trees.apply, binary, below, below) | st.builds(trees.apply, unary, below)

    return st.recursive(LEAVES, grown, max_leaves=8)


@settings(max_examples=150)
@given(st.lists(st.tuples(NUMBERS, trees_of(OPERATOR_COSTS)), max_size=3), st.integers(0, 9), WIDTHS)
def test_a_sum_of_trees_bounds_hold(terms, seed, width):
    function = TreeSum(0.5, terms)
    assert not broken(function, enclosure_of(function), *boxes(seed, width, (-3, 3)))[0]


@settings(max_examples=250)
@given(trees_of({*naive.BINARY, *naive.UNARY} - {"plog", "psqrt"}), st.integers(0, 9), WIDTHS)
def test_a_formulas_bounds_hold(tree, seed, width):
    ends, _, points = boxes(seed, width, (-3, 3))
    ends[:, :, ::4], points.reshape(3, BOXES, -1)[:, ::4] = (
        ends[:, :, ::4].round(),
        points.reshape(3, BOXES, -1)[:, ::4].round(),
    )
    values, (low, high) = tree.evaluate(points).reshape(BOXES, POINTS), tree_ends(tree, ends)[..., None]
    assert ((low <= values) & (values <= high) | np.isnan(values)).all()
