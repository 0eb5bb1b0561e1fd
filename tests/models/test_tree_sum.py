import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sympy

import fastsurrogate as fs
from fastsurrogate._trees import BINARY, apply, constant, level, variable
from fastsurrogate.data.training import read_training
from fastsurrogate.models.symbolic.formula import expression
from fastsurrogate.models.symbolic.tree_sum import OPERATOR_COSTS, TreeSum

FAMILIES = [fs.ResponseSurface(), fs.MGGP(generations=20, runs=2)]


def table(offset=0.0, unit=1.0):
    random = np.random.default_rng(0)
    speed, feed, nozzle = *random.uniform(1, 3, (2, 60)), random.choice([0.2, 0.4, 0.8], 60)
    tool = random.choice(["carbide", "ceramic"], 60)
    X = pd.DataFrame({"speed (m/s)": offset + unit * speed, "E": feed, "tool": tool, "nozzle": nozzle})
    return X, pd.Series(np.exp(speed / 2) * feed + (tool == "ceramic") * speed + 3 * (nozzle == 0.4), name="Ra")


def as_points(model, X):
    factors = model._training.factors
    return factors.points(factors.codes(X))


@pytest.mark.parametrize("family", FAMILIES, ids=repr)
@pytest.mark.parametrize(
    ("offset", "unit", "transform"), [(0, 1, None), (0, 1, "log"), (1e9, 1, None), (0, 1e12, None), (0, 1e-12, None)]
)
def test_the_formula_has_the_values_of_predict(family, offset, unit, transform):
    X, y = table(offset, unit)
    model = family.clone().set_params(categorical=["nozzle"], transform=transform).fit(X, y)
    formula, symbols, points = model.formula(), list(map(sympy.Symbol, X)), as_points(model, X)
    assert model.score(X, y) > 0.99
    assert formula.free_symbols == set(symbols)
    np.testing.assert_allclose(sympy.lambdify(symbols, formula)(*points.T), model.predict(X), rtol=1e-11)
    substituted = formula.subs(dict(zip(symbols, points[0].tolist(), strict=True)))
    assert float(substituted) == pytest.approx(model.predict(X)[0], rel=1e-11)


@pytest.mark.parametrize("name", OPERATOR_COSTS)
@pytest.mark.parametrize("offset", [0, 1e9])
def test_every_operator_means_the_same_in_every_interface(name, offset):
    X, y = table(offset)
    model = fs.ResponseSurface(degree=1, categorical=["nozzle"]).fit(X, y)
    operands = [variable(0, offset + 4.5, 0.7), apply("add", variable(1), level(3, 1))]
    tree = apply(name, *operands[: 1 + (name in BINARY)])
    model._responses[0] = replace(
        model._responses[0],
        function=TreeSum(1.5, [(-2.0, tree), (0.3, apply("multiply", apply("exp", tree), constant(-0.1)))]),
    )
    points, predictor, symbols = as_points(model, X), model.predictor(), list(map(sympy.Symbol, X))
    means, slopes = model.predict(X), model.gradient(X)
    np.testing.assert_array_equal([predictor.mean(point) for point in points], means)
    np.testing.assert_allclose([predictor.gradient(point) for point in points], slopes, rtol=1e-13)
    np.testing.assert_allclose(sympy.lambdify(symbols, model.formula())(*points.T), means, rtol=1e-12)
    real = sympy.symbols("a:d", real=True)
    slope = (
        expression(model._responses[0].function, model._training.factors, model._responses[0].transform, real)
        .diff(real[0])
        .doit()
    )
    assert float(slope.subs(dict(zip(real, points[0].tolist(), strict=True)))) == pytest.approx(slopes[0, 0], 1e-5)


@pytest.mark.parametrize("family", FAMILIES, ids=repr)
def test_grids_files_and_pickles_give_the_same_predictions(family, tmp_path):
    X, y = table()
    model = family.clone().fit(X, y)
    grid = fs.Grid.over(model, points=13)
    expected = model.predict(grid.table())
    model.save(tmp_path / "model.fsm")
    for copy in (model, fs.load(tmp_path / "model.fsm"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict_grid(grid).ravel(), expected)
        assert copy.formula() == model.formula()


def test_the_summary_names_levels():
    assert "[tool = ceramic]" in fs.ResponseSurface().fit(*table()).summary()


@pytest.mark.parametrize(
    "nodes",
    [
        [],
        [["variable", 4, 0, 1]],
        [["variable", -1, 0, 1]],
        [["variable", 0.5, 0, 1]],
        [["variable", 2, 0, 1]],
        [["variable", 0, float("nan"), 1]],
        [["level", 0, 0, 0]],
        [["level", 2, 2, 0]],
        [["variable", 0, 0, 1], ["add", 0, 0, 0]],
        [["variable", 0, 0, 1], ["negate", 0, 0, 0]],
        [["variable", 0, 0, 1]] * 2,
        [["variable", 0, 0, 1]] + [["sin", 0, 0, 0]] * 200,
    ],
)
def test_a_damaged_tree_is_refused(nodes):
    training = read_training(*table())
    with pytest.raises(ValueError, match=r"tree|formula"):
        TreeSum.restore({"intercept": 0, "terms": [{"weight": 1, "nodes": nodes}]}, training, training.measured[0])
