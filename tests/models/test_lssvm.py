import numpy as np
import pytest
from experiments import experiment, experiments
from hypothesis import given
from hypothesis import strategies as st
from reference import kernels as naive

import fastsurrogate as fs
from fastsurrogate.models.lssvm import grid_search as lssvm_tuning

SHAPES = st.sampled_from([{"sigma2": 0.3}, {"sigma2": 5.0}, {"degree": 1}, {"degree": 3}])
GAMMAS = st.sampled_from([0.1, 23.0, 1000.0])


def fitted(X, y, shape, gamma, groups=None):
    return fs.LSSVM(kernel="poly" if "degree" in shape else "rbf", gamma=gamma, **shape).fit(X, y, groups)


@given(experiments(), SHAPES, GAMMAS)
def test_matches_the_bordered_system(case, shape, gamma):
    model = fitted(case.X, case.y, shape, gamma)
    bias, alpha = naive.bordered_solve(naive.lssvm_kernel(case.X, case.X, case.X, **shape), case.y, gamma)
    expected = bias + naive.lssvm_kernel(case.queries, case.X, case.X, **shape) @ alpha
    np.testing.assert_allclose(model.predict(case.queries), expected, atol=1e-7)
    np.testing.assert_allclose(model.weights_["y"], alpha, atol=1e-6)
    np.testing.assert_allclose(
        model.gradient(case.queries), naive.slopes(model.predict, case.queries, 1e-5), 1e-5, 1e-5
    )


@given(experiments(25), SHAPES, GAMMAS, st.booleans())
def test_both_leave_one_out_routes_match_refits(case, shape, gamma, grouped):
    model = fitted(case.X, case.y, shape, gamma, np.arange(len(case.y)) % 5 if grouped else None)
    K, runs, expected = naive.lssvm_kernel(case.X, case.X, case.X, **shape), model._training.runs, np.empty(len(case.y))
    for held in (runs == run for run in set(runs)):
        bias, alpha = naive.bordered_solve(K[~held][:, ~held], case.y[~held], gamma)
        expected[held] = bias + K[held][:, ~held] @ alpha
    np.testing.assert_allclose(model.loo().predictions["y"], expected, atol=1e-6)
    function = model._responses[0].function
    replicates = function.replicates
    runs, probes = lssvm_tuning._runs_by_size(replicates.runs), model._training.factors.codes(case.queries)
    (error,), (probed,) = lssvm_tuning.trials(function.basis, replicates, runs, probes)([gamma])
    np.testing.assert_allclose(function.offset + function.unit * probed, model.predict(case.queries), atol=1e-6)
    assert (error + replicates.scatter) * function.unit**2 == pytest.approx(np.sum((case.y - expected) ** 2), rel=1e-6)


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_tuning_beats_a_grid_of_fixed_settings(kernel):
    X, y, _ = experiment(rows=40)
    shapes = [{"sigma2": value} for value in (0.3, 2, 15)] if kernel == "rbf" else [{"degree": d} for d in (1, 2, 3)]
    fixed = [fitted(X, y, shape, gamma).loo().metrics["rmse"]["y"] for shape in shapes for gamma in (0.3, 7, 200)]
    assert fs.LSSVM(kernel=kernel).fit(X, y).loo().metrics["rmse"]["y"] <= min(fixed)


def test_order_changes_nothing_when_responses_tie():
    X, y, queries = experiment(rows=60, numeric=4)
    forward, backward = fs.LSSVM().fit(X, y.round()), fs.LSSVM().fit(X.iloc[::-1, ::-1], y.round()[::-1])
    np.testing.assert_allclose(forward.predict(queries), backward.predict(queries), atol=1e-9)


def test_a_given_setting_is_kept():
    model = fs.LSSVM(sigma2=0.7).fit(*experiment()[:2])
    assert model.sigma2_["y"] == pytest.approx(0.7)


@pytest.mark.parametrize("setting", [{"kernel": "linear"}, {"gamma": 0}, {"sigma2": np.nan}, {"degree": 2.5}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        fs.LSSVM(**setting).fit(*experiment()[:2])
