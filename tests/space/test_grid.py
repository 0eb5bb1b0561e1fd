import itertools

import numpy as np
import pandas as pd
import pytest

import fastsurrogate as fs


@pytest.fixture(scope="module")
def model(edm):
    return fs.ResponseSurface(degree=1, transform=None).fit(*edm)


def linear(X, **settings):
    return fs.ResponseSurface(degree=1, **settings).fit(X, np.arange(len(X)) - 1.0)


def test_points_are_numbered_in_c_order():
    axes = {"b": [3.0, 1.0], "tool": ["x", "y", "z"], "fixed": 7, "on": {True, False}}
    grid = fs.Grid(axes)
    expected = pd.DataFrame(itertools.product([3.0, 1.0], "xyz", [7], [False, True]), columns=list(axes))
    assert (grid.shape, grid.size) == ((2, 3, 1, 2), 12)
    pd.testing.assert_frame_equal(grid.table(), expected)
    pd.testing.assert_frame_equal(grid.table(5, 99), expected[5:])


def test_a_grid_is_lazy_and_keeps_its_own_values():
    values = np.arange(10_000.0)
    grid = fs.Grid(dict.fromkeys("abc", values))
    values[:] = 0
    assert grid.table(grid.size - 1).to_numpy().tolist() == [[9999.0] * 3]


def test_the_default_spans_the_runs_with_about_two_million_points(model):
    grid = fs.Grid.over(model)
    assert grid.shape == (2, 1001, 1001)
    assert [axis[[0, -1]].tolist() for axis in grid.axes.values()] == [["Copper", "Graphite"], [5, 13], [2, 7]]


@pytest.mark.parametrize(
    ("bound", "values"),
    [
        ((6, 8), [6, 7, 8]),
        ((6, 6), [6]),
        ((0.1, 0.45, 0.1), [0.1, 0.2, 0.3, 0.4]),
        ((0.1, 0.3, 0.1), [0.1, 0.2, 0.3]),
        ({9, 5.5}, [5.5, 9]),
        ([9, 5, 9], [5, 9]),
        (range(5, 7), [5, 6]),
        (np.float32(7), [7]),
    ],
)
def test_bounds_of_a_number(model, bound, values):
    assert fs.Grid.over(model, 3, {"current": bound}).axes["current"].tolist() == values


def test_bounds_of_levels(model):
    assert fs.Grid.over(model, 3, {"material": " graphite"}).axes["material"].tolist() == ["Graphite"]
    nozzles = linear(pd.DataFrame({"nozzle": [0.2, 0.4, 0.6, 0.8] * 2}), categorical=["nozzle"])
    assert fs.Grid.over(nozzles, bounds={"nozzle": (0.3, 0.8)}).axes["nozzle"].tolist() == [0.4, 0.6, 0.8]


def test_a_constant_input_has_one_value():
    assert fs.Grid.over(linear(pd.DataFrame({"a": [1.0, 2, 4], "b": 3.0})), 5).shape == (5, 1)


def test_too_many_inputs_for_the_default_name_the_alternative():
    wide = linear(np.random.default_rng(0).random((20, 8)))
    with pytest.raises(fs.CoarseGridError, match="nsga2"):
        fs.Grid.over(wide)
    assert fs.Grid.over(wide, bounds={"x0": 0.5}).shape == (1, *[8] * 7)
    assert fs.Grid.over(wide, 3).size == 3**8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"points": 10**10}, "limit is 1,000,000,000,000,000,000"),
        ({"points": 10**9, "bounds": {"pulse": 2}}, "points"),
        ({"points": 1}, "points"),
        ({"points": 2.5}, "points"),
        ({"bounds": [1]}, "bounds"),
        ({"bounds": {"volts": 1}}, "'volts'"),
        ({"bounds": {"current": (9, 5)}}, "lower one first"),
        ({"bounds": {"current": (5, np.inf)}}, "'current'"),
        ({"bounds": {"current": (5, 9, 0)}}, "step"),
        ({"bounds": {"current": (5, 9, 1e-300)}}, "step"),
        ({"bounds": {"current": (5, 6, 7, 8)}}, "set"),
        ({"bounds": {"current": []}}, "0 values"),
        ({"bounds": {"current": [5, np.nan]}}, "'current'"),
        ({"bounds": {"current": "high"}}, "'high'"),
        ({"bounds": {"material": "Brass"}}, "'Brass' is not a level"),
    ],
)
def test_bad_arguments_are_named(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        fs.Grid.over(model, **arguments)


@pytest.mark.parametrize("axes", [{}, [1], {"a": []}, {"a": np.eye(2)}, {"a": range(10**12)}])
def test_bad_axes_are_refused(axes):
    with pytest.raises(ValueError, match=r"ax[ei]s|flat"):
        fs.Grid(axes)
