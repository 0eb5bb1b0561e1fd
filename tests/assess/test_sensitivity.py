import itertools
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import fastsurrogate as fs

pytestmark = pytest.mark.filterwarnings("error")


def surface(X, Y, degree=2):
    return fs.ResponseSurface(degree=degree, transform=None).fit(X, Y)


def test_indices_of_a_known_function():
    X = pd.DataFrame(itertools.product([-1.0, 0, 1], [-1.0, 0, 1], [5.0, 6, 7], "xyz"), columns=["a", "b", "c", "tool"])
    Y = pd.DataFrame({"u": 1e9 + X.a + 3 * X.a * X.b + 1.5 * (X.tool == "z"), "flat": 2.0})
    indices = fs.sensitivity(surface(X, Y))
    # The variances of a, of 3ab and of the tool are 1/3, 1 and 1/2.
    expected = np.array([[1 / 3, 4 / 3], [0, 1], [0, 0], [1 / 2, 1 / 2]]) / (11 / 6)
    assert list(indices) == ["first", "total"]
    assert list(indices.index) == list(itertools.product(Y, X))
    np.testing.assert_allclose(indices.loc["u"], expected, atol=0.01)
    assert (indices.loc["flat"] == 0).all(axis=None)


def test_one_input_explains_everything():
    x = np.linspace(0, 1, 5)
    np.testing.assert_allclose(fs.sensitivity(surface(x[:, None], x**2)), 1, atol=0.01)


def test_edm_is_repeatable_and_led_by_current(edm_ml):
    indices = fs.sensitivity(edm_ml)
    assert indices.equals(fs.sensitivity(edm_ml))
    assert indices.total["Ra"].idxmax() == indices.total["OC"].idxmax() == "current"


def test_correlated_inputs_are_named_in_a_warning():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.random((60, 3)), columns=["a", "b", "free"]).eval("b = a + 0.3 * b")
    with pytest.warns(UserWarning, match="inputs 'a', 'b' are strongly correlated"):
        fs.sensitivity(surface(X, X.sum(axis=1), 1), samples=64)
    shares = random.dirichlet(np.ones(8), 60)
    with pytest.warns(UserWarning, match="correlated"):
        fs.sensitivity(surface(shares, shares[:, 0], 1), samples=64)


def test_samples_that_cannot_fit_in_memory_are_refused(edm_ml, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=1e8))
    with pytest.raises(ValueError, match="lower samples"):
        fs.sensitivity(edm_ml, samples=2**20)
