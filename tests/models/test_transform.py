import itertools

import numpy as np
import pandas as pd
import pytest
from families import each_family

import fastsurrogate as fs


def table(seed, response):
    random = np.random.default_rng(seed)
    X = random.random((30, 2))
    return X, response(X, random.normal(size=30)), random.random((2000, 2))


def life(X, noise):
    return 10 ** (3 + 2.7 * X[:, 0] + X[:, 1] + 0.15 * noise)


def chemical_yield(X, noise):
    return 100 / (1 + np.exp(-(9 * X[:, 0] + 4 * X[:, 1] - 6.5 + 0.3 * noise)))


@each_family
@pytest.mark.parametrize("seed", range(3))
def test_a_fatigue_life_is_never_negative(model, seed):
    X, y, queries = table(seed, life)
    fitted = model.clone().fit(X, y)
    assert fitted.transforms_ == {"y": "log"}
    assert fitted.predict(queries).min() > 0
    assert "in logs" in fitted.summary()


@pytest.mark.parametrize("seed", range(6))
def test_a_yield_stays_near_its_plateau(seed):
    X, y, queries = table(seed, chemical_yield)
    assert fs.GaussianProcess().fit(X, y).predict(queries).max() < 125


FACTORIAL = np.array(list(itertools.product([0, 0.5, 1], repeat=3)))


@pytest.mark.parametrize("seed", range(6))
def test_a_designs_top_level_is_told_from_a_plateau(seed):
    random, (a, b, _) = np.random.default_rng(seed), FACTORIAL.T
    scatter, queries = np.exp(random.normal(size=27)), random.random((2000, 3))
    assert fs.GaussianProcess().fit(FACTORIAL, 10 ** (4 + 3 * a) * scatter**0.3).predict(queries).min() > 0
    levelling = 100 / (1 + np.exp(12 - 20 * a - 5 * b)) * scatter**0.01
    assert fs.GaussianProcess().fit(FACTORIAL, levelling).predict(queries).max() < 125


def test_a_line_through_nearly_zero_stays_out_of_logs():
    X, y, _ = table(0, lambda X, noise: 50 * X[:, 0] + noise)
    assert fs.GaussianProcess().fit(X, y - y.min() + 0.01).transforms_ == {"y": None}


def test_logs_give_the_median_and_intervals_of_the_logarithm():
    X, y, queries = table(0, life)
    logged, plain = fs.GaussianProcess(transform="log").fit(X, y), fs.GaussianProcess().fit(X, np.log(y))
    mean, std = plain.predict(queries, return_std=True)
    np.testing.assert_allclose(logged.predict(queries, return_std=True), [np.exp(mean), np.exp(mean) * std])
    np.testing.assert_allclose(logged.predict_interval(queries), np.exp(plain.predict_interval(queries)))
    scores = fs.cross_validate(logged).log_metrics
    pd.testing.assert_frame_equal(scores, fs.cross_validate(plain).metrics)


@pytest.mark.parametrize(("transform", "cause"), [("log", "value -1"), ({"z": "log"}, "'z'"), ("cube", "transform")])
def test_a_bad_transform_is_named(transform, cause):
    with pytest.raises(ValueError, match=cause):
        fs.GaussianProcess(transform=transform).fit(np.eye(3), [-1, 2, 3])


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (lambda X, noise: 20 + 60 * X[:, 0] + noise, None),
        (lambda X, noise: (0.5 + 9 * X[:, 0] + 0.1 * noise) ** 2, "sqrt"),
        (lambda X, noise: np.exp(2.5 * X[:, 0] + 0.1 * noise), "log"),
        (chemical_yield, "logit"),
    ],
)
def test_the_scale_of_the_noise_is_found(response, expected):
    found = [fs.LSSVM(gamma=9, sigma2=1).fit(*table(seed, response)[:2]).transforms_["y"] for seed in range(10)]
    assert found.count(expected) >= 7


def test_a_formula_keeps_its_units_unless_it_gains_much():
    X, y, _ = table(0, lambda X, noise: np.exp(2.5 * X[:, 0] + 0.1 * noise))
    assert fs.GaussianProcess().fit(X, y).transforms_ != fs.ResponseSurface().fit(X, y).transforms_ == {"y": None}
    X = np.random.default_rng(0).uniform(1, 5, (100, 3))
    assert fs.ResponseSurface().fit(X, X[:, 0] * X[:, 1] / X[:, 2]).transforms_ == {"y": None}


def test_responses_that_sample_one_curve_share_a_scale():
    X, _, _ = table(0, life)
    curves = np.exp(-np.linspace(0, 3, 40) * (0.5 + X[:, :1])) + np.random.default_rng(0).normal(0, 0.004, (30, 40))
    model = fs.LSSVM(gamma=99, sigma2=1)
    assert len(set(model.fit(X, curves).transforms_.values())) == len(set(model.ranges_.values())) == 1
    apart = pd.DataFrame(curves, columns=["x" * (k + 1) for k in range(40)])
    assert len(set(model.fit(X, apart).transforms_.values())) > 1


def test_a_slipped_decimal_point_decides_neither_scale_nor_range():
    X, y, _ = table(0, lambda X, noise: 40 + 20 * X[:, 0] + noise)
    y[4] *= 10
    model = fs.GaussianProcess().fit(X, {"yield": y})
    assert (model.transforms_, model.ranges_) == ({"yield": None}, {"yield": (0, 100)})
    assert model.outliers_["row"].tolist() == [4]


def test_a_scale_with_more_evidence_but_larger_errors_is_not_taken(edm):
    assert fs.GaussianProcess().fit(*edm).transforms_["MRR"] is None


def test_unmarked_run_outs_do_not_keep_a_life_out_of_logs():
    def stopped(X, noise):
        return np.minimum(10 ** (4 + 5 * X[:, 0] + 0.1 * noise), 1e7)

    found = [fs.LSSVM(gamma=9, sigma2=1).fit(*table(seed, stopped)[:2]).transforms_["y"] for seed in range(10)]
    assert found.count("log") >= 8
