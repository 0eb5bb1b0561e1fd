"""`compact`, and the Gaussian process on inducing points."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastsurrogate as fs
from fastsurrogate.models.gaussian_process import large
from fastsurrogate.models.gaussian_process import model as gaussian_process
from fastsurrogate.models.kernel import inducing


def table(rows, seed=0, noise=0.1):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"a": random.random(rows), "b": random.random(rows), "tool": random.choice(["p", "q"], rows)})
    return X, np.sin(4 * X["a"] + 2 * X["b"]) + (X["tool"] == "p") * X["a"] + random.normal(0, noise, rows)


@settings(max_examples=8)
@given(st.sampled_from(["rbf", "matern32"]), st.integers(3, 25), st.sampled_from([0.0, 1.0]))
def test_inducing_points_match_the_textbook(kernel, count, whitens_below):
    X, y = table(60)
    exact = fs.GaussianProcess(kernel=kernel, transform=None, n_starts=1).fit(X, y)._responses[0].function
    basis, rows, variances = exact.basis, exact.replicates, exact.variances
    chosen = inducing.pivoted_centres(basis, rows.codes)[:count]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inducing, "_WELL_CONDITIONED", whitens_below)
        reduced = exact.on_centres(chosen, np.empty(0))
        reduced.solve(inducing.solve_inducing(basis, rows, variances, chosen).weights)
        queries, (mean, std) = np.array([[0.1, 0.9, 1.3], [0.5, 0.2, 0.4], [0, 1, 1]]), np.empty((2, 3))
        reduced.mean_and_std(queries, mean, std, noise=False)

    own, at_rows, at_queries = (basis.features(reduced.centres, one) for one in (reduced.centres, rows.codes, queries))

    def unexplained(features):
        return variances.signal * (
            1 - np.sum(features[:count] * np.linalg.solve(own[:count], features[:count]), axis=0)
        )

    noise = variances.noise * rows.share + unexplained(at_rows)[inducing.sampled_rows(60)].mean()
    prior = np.diag(np.concatenate([np.zeros(count), 1 / variances.trend, [0]]))
    prior[:count, :count] = own[:count] / variances.signal
    covariance = np.linalg.inv(prior + at_rows / noise @ at_rows.T)
    expected = at_queries.T @ covariance @ at_rows @ (rows.target / noise)
    variance = unexplained(at_queries) + np.sum(at_queries * (covariance @ at_queries), axis=0)
    np.testing.assert_allclose((mean - exact.offset) / exact.unit, expected, atol=1e-4)
    np.testing.assert_allclose((std / exact.unit) ** 2 / exact.calibration.inflation, variance, rtol=1e-3)


@pytest.mark.parametrize("family", [fs.GaussianProcess(n_starts=1), fs.LSSVM(gamma=100, sigma2=2)], ids=repr)
def test_a_compact_model_keeps_within_its_tolerance(family, tmp_path):
    model, queries = family.fit(*table(300)), table(20_000, seed=1)[0]
    queries = queries[model.extrapolation(queries) <= 1]
    small = model.compact(0.05)
    has_std = hasattr(model, "predict_interval")
    unit = model.predict(queries, return_std=True)[1] if has_std else model.loo().metrics["rmse"].item()
    assert 0.001 < np.max(np.abs(small.predict(queries) - model.predict(queries)) / unit) <= 0.05
    assert small.n_centres_.item() < model.compact(0.002).n_centres_.item() < 200 < model.n_centres_.item()
    notice = next(one.text for one in small.notices_ if one.code == "fewer-centres")
    assert "centres for 300 rows" in notice
    assert notice.endswith("of a standard deviation." if has_std else "of the leave-one-out RMSE.")

    small.save(tmp_path / "small.fsm")
    loaded, few = fs.load(tmp_path / "small.fsm"), queries[:50]
    np.testing.assert_array_equal(loaded.predict(few), small.predict(few))
    assert loaded.predictor().mean([0.3, 0.4, 1]) == pytest.approx(small.predict([[0.3, 0.4, 1]]).item())
    best = [fs.sweep(one, points=30, maximize=model.responses_).picks.iloc[0, 3] for one in (loaded, model)]
    assert best[0] == pytest.approx(best[1], abs=0.01)
    if has_std:
        np.testing.assert_allclose(loaded.predict(few, return_std=True)[1], unit[:50], rtol=0.05)
    with pytest.raises(ValueError, match="needs every row as a centre"):
        small.loo()


def test_a_response_that_needs_every_centre_keeps_them():
    X, y = table(12)
    model = fs.GaussianProcess(kernel="matern32", noise_std=0).fit(X, y)
    assert model.compact(1e-6).n_centres_.item() == 12
    with pytest.raises(ValueError, match="tolerance"):
        model.compact(0)


@pytest.fixture
def low_limits(monkeypatch):
    monkeypatch.setattr(gaussian_process, "MAX_ROWS", 500)
    monkeypatch.setattr(large, "_TUNED_ROWS", 100)
    monkeypatch.setattr(large, "_MOST_CENTRES", 60)


@pytest.mark.parametrize("noise", [0.1, 0.0])
def test_a_long_table_uses_every_row_and_has_honest_intervals(low_limits, threads, noise):
    (X, y), (queries, measured) = table(4000, noise=noise), table(3000, 1, noise)
    model, truth = fs.GaussianProcess().fit(X, y), table(3000, 1, 0.0)[1]
    lower, upper = model.predict_interval(queries)
    assert model.n_centres_.item() <= 60
    assert np.sqrt(np.mean((model.predict(queries) - truth) ** 2)) < 0.015
    assert 0.93 < np.mean((lower <= measured) & (measured <= upper)) < (0.97 if noise else 1.01)
    assert model.predict([[9, 9, 0]], return_std=True, noise=False)[1].item() > 0.5 * y.std()
    threads(1)
    np.testing.assert_array_equal(fs.GaussianProcess().fit(X, y).predict(queries), model.predict(queries))


@pytest.mark.parametrize("known", [None, 0.1])
def test_noise_is_no_reason_to_be_surer_of_the_function_than_its_fit_is(low_limits, known):
    for seed in range(6):
        random = np.random.default_rng(seed)
        X = random.random((4000, 2))
        truth = np.sin(4 * X[:, 0]) * X[:, 1] + X[:, 1] ** 2
        model = fs.GaussianProcess(noise_std=known).fit(X, truth + random.normal(0, 0.1, 4000))
        mean, std = model.predict(X, return_std=True, noise=False)
        assert np.mean(np.abs(mean - truth) < 1.96 * std) > 0.8


def test_a_long_table_of_few_settings_is_fitted_exactly(low_limits):
    X, y = table(1000)
    model = fs.GaussianProcess().fit(X.assign(a=X["a"].round(0), b=X["b"].round(0)), y)
    assert (model.n_centres_.item(), len(model.weights_)) == (8, 1000)


def test_a_long_table_of_outcomes_is_refused(low_limits):
    X, y = table(600)
    with pytest.raises(ValueError, match=r"pass/fail|bounds"):
        fs.GaussianProcess().fit(X, y > 0)


def test_a_long_table_is_validated_by_its_own_method_and_refuses_update(low_limits, monkeypatch):
    X, y = table(520)
    model, solved, solve = fs.GaussianProcess().fit(X, y), [], large.solve_inducing
    monkeypatch.setattr(large, "solve_inducing", lambda *given: solved.append(given[1].count) or solve(*given))
    assert fs.cross_validate(model, folds=2).metrics["rmse"].item() < 0.12
    assert solved == [260, 260]
    with pytest.raises(ValueError, match="update needs every row as a centre"):
        model.update(X[:1], y[:1])


def test_a_few_nearly_repeated_centres_go_to_spare_the_whitening():
    basis = fs.GaussianProcess(kernel="matern32").fit(*table(40))._responses[0].function.basis
    basis, codes = (
        replace(basis, length=np.full(3, 0.3)),
        np.vstack([np.random.default_rng(0).random((2, 40)), [0] * 40]),
    )
    codes[:2, -1] = codes[:2, 0] + 1e-4
    assert [len(inducing.pivoted_centres(basis, codes, spare)) for spare in (0.0, 0.05)] == [40, 39]
