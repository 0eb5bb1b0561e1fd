"""The published figures of the two studies. Their fronts and S/N tables are tested beside that code."""

import numpy as np
import pytest

import fastsurrogate as fs

TURNING = ["texture", "speed", "feed", "depth"]


def test_edm_hyperparameters(edm_ml):
    by_input = ["current", "pulse", "material"]
    lengths = [[0.9764, 3.7372, 3.3605], [2.9340, 1.7904, 1.5328], [2.4492, 4.6761, 7.7779]]
    relevance = [[0.644, 0.168, 0.187], [0.220, 0.360, 0.420], [0.544, 0.285, 0.171]]
    np.testing.assert_allclose(edm_ml.length_scales_[by_input], lengths, rtol=5e-4)
    np.testing.assert_allclose(edm_ml.relevance_[by_input], relevance, atol=6e-4)
    np.testing.assert_allclose(edm_ml.signal_std_, [2.2608, 15.2403, 0.0585], rtol=1e-3)
    np.testing.assert_allclose(edm_ml.noise_std_, [0.1032, 0.1850, 0.0032], atol=5e-5, rtol=1e-3)
    np.testing.assert_allclose(edm_ml.log_marginal_likelihood_, [-17.0742, -50.7271, 58.5024], atol=1e-4)


def test_edm_closed_form_leave_one_out(edm_ml):
    expected = [[0.309153, 0.233067], [1.341412, 1.038153], [0.005344, 0.004479]]
    np.testing.assert_allclose(edm_ml.loo().metrics[["rmse", "mae"]], expected, rtol=2e-4)


def test_edm_refitted_leave_one_out(edm):
    metrics = fs.cross_validate(fs.GaussianProcess(method="ml"), *edm).metrics
    np.testing.assert_allclose(metrics["rmse"], [0.53686, 1.5625, 0.0065125], rtol=0.1)
    assert 10 <= 18 * metrics["coverage"]["Ra"] <= 12


def test_turning_study_as_published_leaks():
    runs, scores = fs.datasets.turning()[[*TURNING, "Rz"]], []
    for seed in range(60):
        parts = fs.split(fs.augment(runs, random_state=seed), groups="rows", random_state=seed)
        model = fs.LSSVM(gamma=23.1689, sigma2=0.294524).fit(parts[0][TURNING], parts[0]["Rz"], groups="rows")
        scores.append([model.score(part[TURNING], part["Rz"]) for part in parts])
    training, test = np.median(scores, axis=0)
    assert training == pytest.approx(0.995, abs=0.002)
    assert test == pytest.approx(0.92, abs=0.03)


def test_turning_study_is_honest_by_default_even_through_a_file(tmp_path):
    fs.augment(fs.datasets.turning()[[*TURNING, "Rz"]]).to_csv(tmp_path / "augmented.csv")
    table = fs.read_table(tmp_path / "augmented.csv")
    for model in (fs.LSSVM(), fs.LSSVM(gamma=23.1689, sigma2=0.294524), fs.GaussianProcess()):
        assert -0.2 < fs.cross_validate(model, table[TURNING], table["Rz"]).metrics["r2"]["Rz"] < 0.3
