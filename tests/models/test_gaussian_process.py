import numpy as np
import pandas as pd
import pytest
from experiments import experiment, experiments
from hypothesis import given
from hypothesis import strategies as st
from reference import kernels as naive
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

import fastsurrogate as fs

KERNELS = st.sampled_from(["rbf", "matern52", "matern32"])
METHODS = st.sampled_from(["ml", "bayes"])


def covariance(model, a, b, training):
    distances = naive.distances(a, b, training) / model.length_scales_.iloc[0].to_numpy()
    return model.signal_std_.iloc[0] ** 2 * naive.correlation(model.kernels_["y"], distances)


def textbook(model, X, y, queries, noise=None, scaled_on=None):
    """The mean, and the function's covariance without and with the uncertainty of the constant."""
    scaled_on = X if scaled_on is None else scaled_on
    noise = np.full(len(X), model.noise_std_.iloc[0]) if noise is None else noise
    K, k = covariance(model, X, X, scaled_on) + np.diag(noise**2), covariance(model, X, queries, scaled_on)
    mean, explained, by_trend = naive.posterior(K, np.ones((len(X), 1)), np.asarray(y), k, np.ones((len(queries), 1)))
    prior = covariance(model, queries, queries, scaled_on)
    return mean, prior - explained, prior - explained + by_trend


def with_noise(**settings):
    """Known noise keeps the textbook's solves well conditioned."""
    return fs.GaussianProcess(method="ml", noise_std=0.1, **settings)


@given(experiments(), KERNELS, st.booleans())
def test_mean_deviation_and_covariance_match_the_textbook(case, kernel, ard):
    model = with_noise(kernel=kernel, ard=ard).fit(case.X, case.y)
    mean, cov, _ = textbook(model, *case)
    np.testing.assert_allclose(model.predict(case.queries), mean, atol=1e-8)
    np.testing.assert_allclose(model.predict(case.queries, return_std=True)[1] ** 2, cov.diagonal() + 0.01, atol=1e-8)
    np.testing.assert_allclose(model.predict(case.queries, return_cov=True, noise=False)[1], cov, atol=1e-8)
    assert ard or model.length_scales_.iloc[0].nunique() == 1


@given(experiments(), KERNELS)
def test_likelihood_and_weights_match_the_textbook(case, kernel):
    model = with_noise(kernel=kernel).fit(case.X, case.y)
    K = covariance(model, case.X, case.X, case.X) + 0.01 * np.eye(len(case.y))
    assert model.log_marginal_likelihood_["y"] == pytest.approx(naive.log_likelihood(K, case.y.to_numpy()), abs=1e-6)
    assert np.ptp(case.y - K @ model.weights_["y"]) < 1e-7


def test_learned_noise_maximises_the_likelihood_of_repeated_rows():
    X, y, _ = experiment(rows=15, repeats=12)
    model = fs.GaussianProcess(method="ml").fit(X, y)
    K, noise = covariance(model, X, X, X), model.noise_std_["y"] ** 2
    scores = [naive.log_likelihood(K + factor * noise * np.eye(len(y)), y.to_numpy()) for factor in (0.99, 1, 1.01)]
    assert np.argmax(scores) == 1
    assert model.log_marginal_likelihood_["y"] == pytest.approx(scores[1])


@given(experiments(40), KERNELS)
def test_default_method_matches_the_textbook(case, kernel):
    """Its warps and trend terms are rebuilt here from their definition."""
    model = fs.GaussianProcess(kernel=kernel).fit(case.X, case.y)
    fitted, factors = model._responses[0].function, model._training.factors
    basis, variances = fitted.basis, fitted.variances

    def seen(table):
        codes = factors.codes(table).T
        z = (codes - basis.centre) / basis.scale
        c, warp = np.clip(z, basis.low, basis.high), np.where(basis.warp == 0, 1e-200, basis.warp)
        terms = [np.eye(n)[codes[:, j].astype(int)] if n else c[:, [j]] ** [1, 2] for j, n in enumerate(basis.levels)]
        return np.expm1(warp * c) / warp + np.exp(warp * c) * (z - c), np.column_stack([*terms, np.ones(len(z))])

    def kernel_between(a, b):
        apart = np.minimum(np.abs(a[:, None] - b), np.where(basis.levels > 0, 1 / basis.scale, np.inf))
        return variances.signal * naive.correlation(kernel, apart / basis.length)

    (U, H), (u, h), runs = seen(case.X), seen(case.queries), model._training.runs
    K = kernel_between(U, U) + variances.noise * np.eye(len(U)) + variances.run * (runs[:, None] == runs)
    target, precision = (case.y.to_numpy() - fitted.offset) / fitted.unit, np.append(1 / variances.trend, 0)
    mean, explained, by_trend = naive.posterior(K, H, target, kernel_between(U, u), h, precision)
    ours, std = model.predict(case.queries, return_std=True, noise=False)
    np.testing.assert_allclose(ours, fitted.offset + fitted.unit * mean, atol=1e-7)
    variance = fitted.calibration.inflation * (variances.signal - explained.diagonal() + by_trend.diagonal())
    np.testing.assert_allclose((std / fitted.unit) ** 2, variance, atol=1e-7)
    np.testing.assert_allclose(
        model.predict(case.queries, return_cov=True, noise=False)[1].diagonal(), std**2, atol=1e-9
    )


@pytest.mark.parametrize("noise", [0.0, 0.1])
def test_agrees_with_scikit_learn_at_equal_hyperparameters(noise):
    random = np.random.default_rng(0)
    X, queries = random.random((60, 3)), random.random((200, 3))
    y = np.sin(4 * X).prod(axis=1) + noise * random.normal(size=60)
    model = fs.GaussianProcess(method="ml", noise_std=None if noise else 0).fit(X, y)
    signal, constant = model.signal_std_["y"] ** 2, model.predict(np.full((1, 3), 1e9))[0]
    kernel = ConstantKernel(signal) * RBF(model.length_scales_.to_numpy()[0] * X.std(axis=0, ddof=1))
    alpha = max(model.noise_std_["y"] ** 2, 1e-12 * signal)
    peer = GaussianProcessRegressor(kernel, alpha=alpha, optimizer=None).fit(X, y - constant)
    tolerance = 1e-9 * np.ptp(y) + 100 * np.finfo(float).eps * signal * np.abs(peer.alpha_).sum()
    (mean, std), (their_mean, their_std) = model.predict(queries, True, noise=False), peer.predict(queries, True)
    assert np.abs(mean - constant - their_mean).max() < tolerance
    np.testing.assert_allclose(std, their_std, atol=1e-7)


@given(experiments(25), KERNELS)
def test_closed_form_leave_one_out_matches_a_solve_per_run(case, kernel):
    groups = np.arange(len(case.y)) % 6 if len(case.y) % 2 else None
    model = with_noise(kernel=kernel).fit(case.X, case.y, groups)
    loo, runs = model.loo(), model._training.runs
    for held in (runs == run for run in set(runs)):
        mean, _, cov = textbook(model, case.X[~held], case.y[~held], case.X[held], scaled_on=case.X)
        np.testing.assert_allclose(loo.predictions["y"][held], mean, atol=1e-7)
        np.testing.assert_allclose(loo.std["y"][held] ** 2, cov.diagonal() + 0.01, rtol=1e-6)


@given(experiments(40), KERNELS, METHODS, st.sampled_from([None, "log"]), st.sampled_from(["constant", "linear"]))
def test_gradients_match_finite_differences(case, kernel, method, transform, trend):
    model = fs.GaussianProcess(kernel=kernel, method=method, transform=transform, trend=trend, noise_std=0.1)
    model.fit(case.X, case.y + 6)
    np.testing.assert_allclose(model.gradient(case.queries), naive.slopes(model.predict, case.queries), 1e-5, 1e-5)
    numeric = naive.slopes(lambda table: model.predict(table, return_std=True)[1], case.queries)
    np.testing.assert_allclose(model.std_gradient(case.queries), numeric, 1e-4, 1e-4)


@given(experiments(40), KERNELS, st.integers(1, 5))
def test_update_matches_a_solve_at_held_hyperparameters(case, kernel, added):
    first = case.X.iloc[: len(case.X) - added].index.union(
        case.X.drop_duplicates("tool" if "tool" in case.X else "x0")[:5].index
    )
    rest = case.X.index.difference(first)
    model = with_noise(kernel=kernel).fit(case.X.loc[first], case.y[first])
    lengths, before, x = model.length_scales_, model.predictor(), model.predictor().lower
    answers = before.mean(x), before.std(x)
    model.update(case.X.loc[rest], case.y[rest])
    mean, cov, _ = textbook(model, *case, scaled_on=case.X.loc[first])
    np.testing.assert_allclose(
        model.predict(case.queries, True, noise=False), [mean, np.sqrt(cov.diagonal())], atol=1e-6
    )
    assert model.length_scales_.equals(lengths)
    assert (before.mean(x), before.std(x)) == answers


def test_a_refused_update_changes_nothing():
    X, y, queries = experiment()
    model = fs.GaussianProcess(transform="log").fit(X, y + 5)
    before = model.predict(queries)
    for bad_X, bad_y, cause in [(X[:1].assign(tool="z"), [1.0], "not a level"), (X[:1], [-1.0], "in logs")]:
        with pytest.raises(ValueError, match=cause):
            model.update(bad_X, bad_y)
    assert np.array_equal(model.predict(queries), before)
    assert model._training.rows == len(X)


def test_known_noise_per_row():
    X, y, queries = experiment(rows=25, repeats=5)
    noise = np.linspace(0.05, 0.5, 30)
    model = fs.GaussianProcess(method="ml").fit(X[:27], y[:27], y_std=noise[:27]).update(X[27:], y[27:], noise[27:])
    np.testing.assert_allclose(model.predict(queries), textbook(model, X, y, queries, noise, X[:27])[0], atol=1e-8)
    with pytest.raises(ValueError, match="y_std too"):
        model.update(X[:1], y[:1])


@pytest.mark.parametrize("method", ["ml", "bayes"])
def test_zero_noise_interpolates(method):
    X, y, _ = experiment(rows=25)
    mean, std = fs.GaussianProcess(method=method, noise_std=0).fit(X, y).predict(X, return_std=True)
    np.testing.assert_allclose(mean, y, atol=1e-6)
    assert std.max() < 1e-4


@pytest.mark.parametrize("method", ["ml", "bayes"])
def test_repeats_inform_the_noise(method):
    random = np.random.default_rng(0)
    X = np.repeat(random.random((8, 2)), 25, axis=0)
    y = np.sin(5 * X[:, 0]) + X[:, 1] + random.normal(scale=0.3, size=len(X))
    assert fs.GaussianProcess(method=method).fit(X, y).noise_std_["y"] == pytest.approx(0.3, rel=0.2)


@pytest.mark.parametrize("method", ["ml", "bayes"])
def test_a_linear_trend_extrapolates_and_a_constant_one_does_not(method):
    X, far = np.random.default_rng(0).random((20, 2)), np.array([[1e4, 0.5]])
    y = 3 * X[:, 0] + 0.05 * np.sin(9 * X[:, 1])
    assert fs.GaussianProcess(method=method, trend="linear").fit(X, y).predict(far)[0] == pytest.approx(3e4, rel=0.02)
    assert abs(fs.GaussianProcess(method=method).fit(X, y).predict(far)[0]) < 100


def test_noise_free_data_are_predicted_closely_by_default():
    X, queries = np.random.default_rng(0).random((2, 60, 2))
    model = fs.GaussianProcess().fit(X, np.sin(3 * X).prod(axis=1))
    assert np.abs(model.predict(queries) - np.sin(3 * queries).prod(axis=1)).mean() < 1e-3


@pytest.mark.parametrize(("rows", "inputs", "turns"), [(200, 1, 190), (60, 8, 15)])
@pytest.mark.parametrize("seed", range(4))
def test_a_quick_wave_is_not_taken_for_noise(rows, inputs, turns, seed):
    X, queries = np.random.default_rng(seed).random((2, rows, inputs))
    assert fs.GaussianProcess().fit(X, np.sin(turns * X[:, 0])).score(queries, np.sin(turns * queries[:, 0])) > 0.8


def test_default_intervals_hold_new_runs_where_plain_likelihood_fails():
    covered = {"bayes": [], "ml": []}
    for seed in range(40):
        X, y, _ = experiment(seed, rows=60, numeric=3, levels=0)
        for method, shares in covered.items():
            model = fs.GaussianProcess(method=method).fit(X[:14], y[:14])
            shares.append(fs.evaluate(model, X[14:], y[14:]).metrics["coverage"]["y"])
    assert 0.91 < np.mean(covered["bayes"]) < 0.99
    assert np.mean(covered["ml"]) < 0.85


def test_samples_and_intervals_follow_the_posterior(edm, edm_ml):
    points = edm[0][:4].assign(current=[5.5, 6.0, 7.0, 12.0])
    (mean, cov), draws = edm_ml.predict(points, return_cov=True), edm_ml.sample(points, 40_000, random_state=0)
    assert draws.shape == (40_000, 4, 3)
    np.testing.assert_allclose(draws.mean(axis=0), mean, rtol=0.005)
    np.testing.assert_allclose(np.cov(draws[:, :, 0].T), cov[:, :, 0], atol=0.03 * cov[:, :, 0].max())
    np.testing.assert_allclose(edm_ml.predict_interval(points, 0.8), np.quantile(draws, [0.1, 0.9], axis=0), rtol=0.005)


@given(experiments(40), METHODS, st.sampled_from([None, 7]))
def test_units_and_order_change_nothing(case, method, starts):
    def predicted(X, y, queries):
        return np.array(fs.GaussianProcess(method=method, n_starts=starts).fit(X, y).predict(queries, return_std=True))

    def converted(table):
        return table.assign(x0=1000 * table["x0"] + 273).iloc[:, ::-1]

    shuffled = case.y.sample(frac=1, random_state=0).index
    mean, std = predicted(converted(case.X).loc[shuffled], 0.001 * case.y[shuffled] - 5, converted(case.queries))
    np.testing.assert_allclose([(mean + 5) * 1000, std * 1000], predicted(*case), atol=1e-4, rtol=1e-4)


def test_large_tables_are_tuned_on_a_subset(monkeypatch):
    from fastsurrogate.models.gaussian_process import hyperparameters
    from fastsurrogate.models.gaussian_process import model as gaussian_process

    monkeypatch.setattr(hyperparameters, "MOST_TUNED", 150)
    monkeypatch.setattr(gaussian_process, "MOST_TUNED", 150)
    X, y, queries = experiment(rows=700, repeats=50)
    model = with_noise().fit(X, y)
    np.testing.assert_allclose(model.predict(queries), textbook(model, X, y, queries)[0], atol=1e-7)
    assert "subset of 150 rows" in model.summary()


@pytest.mark.parametrize(
    "setting", [{"kernel": "cubic"}, {"trend": 1}, {"method": "map"}, {"noise_std": -1}, {"n_starts": 0}, {"ard": "no"}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        fs.GaussianProcess(**setting).fit(pd.DataFrame({"x": [1, 2, 3]}), [1, 2, 4])
