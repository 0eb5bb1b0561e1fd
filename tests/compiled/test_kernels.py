import mpmath
import numba
import numpy as np
import pytest
from experiments import experiments
from hypothesis import given
from hypothesis import strategies as st

from fastsurrogate._compiled.backend.lanes import WIDTH, load_some, store_some
from fastsurrogate._compiled.kernel.descent import PRIOR_CENTRE, descend
from fastsurrogate._compiled.kernel.kernels import halved
from fastsurrogate._compiled.kernel.likelihood import RUN
from fastsurrogate._compiled.simd.maths import exp_in_range
from fastsurrogate.data.training import read_training
from fastsurrogate.models.gaussian_process.hyperparameters import FitOptions, Tuner
from fastsurrogate.models.gaussian_process.priors import FREE
from fastsurrogate.models.kernel.replicates import Replicates


@numba.njit
def both_exponentials(x, halves, exponentials):
    for first in range(0, len(x), WIDTH):
        lanes = load_some(x, first, len(x) - first)
        store_some(halves, first, len(x) - first, halved(lanes))
        store_some(exponentials, first, len(x) - first, exp_in_range(lanes - 200.0))


@given(st.lists(st.integers(0, 400 * 2**30).map(lambda whole: whole / 2**30), min_size=1, max_size=70))
def test_exponentials_are_within_a_few_ulp(values):
    x = np.array(values)
    halves, exponentials = np.full((2, len(x) + 1), -1.0)
    both_exponentials(x, halves, exponentials)
    with mpmath.workdps(30):
        np.testing.assert_array_max_ulp(halves[:-1], np.array([float(mpmath.power(2, -one)) for one in values]), 4)
        np.testing.assert_array_max_ulp(exponentials[:-1], np.array([float(mpmath.exp(one)) for one in x - 200]), 1)
    assert halves[-1] == exponentials[-1] == -1


@pytest.mark.parametrize("kernel", ["rbf", "matern52", "matern32"])
@given(experiments(), st.booleans(), st.booleans(), st.booleans(), st.booleans())
def test_posterior_gradient_matches_finite_differences(kernel, case, bayes, ard, linear, paired):
    training = read_training(case.X, case.y, np.arange(len(case.y)) // 2 if paired else None)
    replicates = Replicates.of(training, training.measured[0], np.ones(training.rows))
    tuner = Tuner(FitOptions(kernel, ard, linear, bayes), training, replicates, known_noise=False, warps=bayes)
    (problem, work), theta = tuner.pose(replicates), tuner.prior[PRIOR_CENTRE].copy()
    theta += np.random.default_rng(training.rows).normal(scale=0.2, size=len(theta))
    theta[RUN] = -2.0
    gradient, unused = np.empty((2, len(theta)))
    descend(problem, work, tuner.prior, theta, gradient, 0, 0.0)

    def at(shift):
        return descend(problem, work, tuner.prior, theta + shift, unused, 0, 0.0)

    tuned = np.arange(len(theta)) != FREE
    numeric = [(at(step) - at(-step)) / 2e-5 for step in 1e-5 * np.eye(len(theta))[tuned]]
    np.testing.assert_allclose(gradient[tuned], numeric, rtol=1e-5, atol=1e-5)
