"""The routines that predict a kernel expansion on grids, and its gradient."""

import numpy as np
import pytest
from experiments import experiment

import fastsurrogate as fs
from fastsurrogate.models.kernel import expansion


@pytest.mark.parametrize("kernel", ["rbf", "matern52"])
@pytest.mark.parametrize("shape", [(3, 2501, 1), (1, 7, 1100), (3, 30, 1100), (3, 1500, 4), (1, 1, 70_000)])
def test_a_grid_with_a_long_side_has_the_bits_of_any_other(kernel, shape, monkeypatch):
    X, y, _ = experiment(rows=23)
    model = fs.GaussianProcess(kernel=kernel, trend="linear", n_starts=1).fit(X, y)
    axes = {name: np.linspace(-1, 1.2, count) for name, count in zip(["x0", "x1"], shape[1:], strict=True)}
    grid = fs.Grid({"tool": list("abc")[: shape[0]], **axes})
    means = model.predict_grid(grid)
    np.testing.assert_allclose(means.ravel(), model.predict(grid.table()), rtol=1e-9, atol=1e-9)
    monkeypatch.setattr(expansion, "_LONG", grid.size)
    assert np.array_equal(means, model.predict_grid(grid))


@pytest.mark.parametrize("kernel", ["rbf", "matern52"])
def test_a_gradient_does_not_depend_on_its_batch(kernel):
    X, y, queries = experiment(rows=40, numeric=4)
    model = fs.GaussianProcess(kernel=kernel, n_starts=1).fit(X, y)
    assert np.array_equal(model.gradient(queries[30:35]), model.gradient(queries)[30:35])
