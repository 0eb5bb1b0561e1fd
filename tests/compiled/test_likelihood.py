import numpy as np
import pytest
from experiments import experiment, experiments
from hypothesis import given
from hypothesis import strategies as st

import fastsurrogate as fs
from fastsurrogate._compiled.kernel.descent import PRIOR_CENTRE
from fastsurrogate._compiled.kernel.likelihood import FIXED_NOISE, RUN
from fastsurrogate.data.training import read_training
from fastsurrogate.models.gaussian_process import objective
from fastsurrogate.models.gaussian_process.hyperparameters import FitOptions, Tuner
from fastsurrogate.models.gaussian_process.priors import FREE
from fastsurrogate.models.kernel import triangular
from fastsurrogate.models.kernel.replicates import Replicates


@pytest.mark.parametrize("kernel", ["rbf", "matern52", "matern32"])
@given(experiments(), st.booleans(), st.booleans(), st.booleans(), st.booleans())
def test_posterior_gradient_matches_finite_differences(kernel, case, bayes, ard, linear, paired):
    training = read_training(case.X, case.y, np.arange(len(case.y)) // 2 if paired else None)
    replicates = Replicates.of(training, training.measured[0], np.ones(training.rows))
    posed = objective.Objective(Tuner(FitOptions(kernel, ard, linear, bayes), training).form, replicates)
    posed.assume(objective.Hypothesis(kernel))
    theta = posed.prior.packed[PRIOR_CENTRE].copy()
    posed.problem.rows[FIXED_NOISE, :3] = 0.5
    theta += np.random.default_rng(training.rows).normal(scale=0.2, size=len(theta))
    theta[RUN] = -2.0
    posed.minimise(theta, 0, 0.0)
    tuned = np.arange(len(theta)) != FREE
    numeric = [(posed.at(theta + step) - posed.at(theta - step)) / 2e-5 for step in 1e-5 * np.eye(len(theta))[tuned]]
    np.testing.assert_allclose(posed.state.gradient[tuned], numeric, rtol=1e-5, atol=1e-5)


def test_a_descent_can_be_stopped_after_each_step_and_pausing_changes_nothing(monkeypatch):
    X, y, queries = experiment(rows=30)
    chances = []
    monkeypatch.setattr(objective, "stop_if_abandoned", lambda: chances.append(1))
    at_once, few = fs.GaussianProcess().fit(X, y).predict(queries), len(chances)
    monkeypatch.setattr(objective, "_BETWEEN_PAUSES", 0)
    assert np.array_equal(fs.GaussianProcess().fit(X, y).predict(queries), at_once)
    assert len(chances) > 3 * few


@pytest.mark.parametrize("size", [21, 32, 50])
def test_a_factor_made_in_tiles_matches_the_textbook(monkeypatch, size):
    monkeypatch.setattr(triangular, "_LARGEST_WHOLE", 20)
    monkeypatch.setattr(triangular, "_TILE", 8)
    matrix = np.cov(np.random.default_rng(size).normal(size=(size, 2 * size)))
    expected = np.linalg.inv(np.linalg.cholesky(matrix))
    np.testing.assert_allclose(triangular.inverse_factor(matrix.copy()), expected, atol=1e-12)
    matrix[-1, -1] = 0.0
    with pytest.raises(ValueError, match="too nearly alike"):
        triangular.inverse_factor(matrix)
