import itertools

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import fastsurrogate as fs


def design(X, degree):
    products = itertools.combinations_with_replacement(X.T, 2) if degree == 2 else []
    return np.column_stack([np.ones(len(X)), X, *(a * b for a, b in products)])


@given(st.integers(1, 5), st.sampled_from([1, 2]), st.sampled_from([0, 1, 30, 40_000]), st.integers(0, 99))
def test_it_is_ordinary_least_squares(inputs, degree, spare, seed):
    random = np.random.default_rng(seed)
    queries = random.uniform(size=(20, inputs))
    X = random.uniform(size=(design(queries, degree).shape[1] + spare, inputs))
    y = random.normal(size=len(X))
    expected = design(queries, degree) @ np.linalg.lstsq(design(X, degree), y)[0]
    np.testing.assert_allclose(fs.ResponseSurface(degree=degree).fit(X, y).predict(queries), expected, 1e-7, 1e-7)


def test_levels_get_their_own_intercepts_and_slopes():
    X, y = fs.datasets.turning()[["texture", "feed"]], fs.datasets.turning()["Rz"]
    full = design(pd.get_dummies(X).to_numpy(float), 2)
    np.testing.assert_allclose(fs.ResponseSurface().fit(X, y).predict(X), full @ np.linalg.lstsq(full, y, 1e-12)[0])


@pytest.mark.parametrize("rows", [6, 9, 50])
def test_an_exact_line_has_no_other_terms(rows):
    X = np.random.default_rng(0).uniform(size=(rows, 4))
    formula = fs.ResponseSurface().fit(X, 2 * X[:, 0] + 3).formula()
    assert formula.free_symbols == {sympy.Symbol("x0")}
    assert sympy.Poly(formula).all_coeffs() == pytest.approx([2, 3])


@pytest.mark.parametrize(("rows", "inputs"), [(30, 10), (10, 30)])
def test_more_terms_than_runs_still_predict(rows, inputs):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows + 500, inputs)) + 2 * random.normal(size=(rows + 500, 1))
    y = X.mean(axis=1) + 0.2 * random.normal(size=len(X))
    assert fs.ResponseSurface().fit(X[:rows], y[:rows]).score(X[rows:], y[rows:]) > 0.9


@pytest.mark.parametrize("offset", [0, 1e9])
def test_collinear_and_constant_inputs_change_nothing(offset):
    random = np.random.default_rng(0)
    X, y = random.uniform(size=(40, 2)), random.normal(size=40)
    padded = np.column_stack([X, 1 - X.sum(axis=1), 3 * X[:, 0], np.full(40, 7)]) + offset
    model = fs.ResponseSurface().fit(padded, y)
    np.testing.assert_allclose(model.predict(padded), fs.ResponseSurface().fit(X, y).predict(X), atol=1e-5)
    assert np.abs(model.gradient(padded)).max() < 20
    assert sympy.Symbol("x4") not in model.formula().free_symbols


def test_an_input_with_two_values_has_no_square():
    X = np.array(list(itertools.product([1.0, 2.0], [1.0, 2.0, 4.0])) * 2)
    polynomial = sympy.Poly(fs.ResponseSurface().fit(X, np.arange(12.0) ** 2).formula())
    assert polynomial.degree_list() == (1, 2)


@pytest.mark.parametrize("degree", [0, 3, 1.5, "2"])
def test_other_degrees_are_refused(degree, edm):
    with pytest.raises(ValueError, match="degree must be"):
        fs.ResponseSurface(degree=degree).fit(*edm)


def test_too_many_terms_are_refused():
    X = np.random.default_rng(0).normal(size=(10, 150))
    with pytest.raises(ValueError, match=r"11,475 terms.*degree=1"):
        fs.ResponseSurface().fit(X, X[:, 0])
