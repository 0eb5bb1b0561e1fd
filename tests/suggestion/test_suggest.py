import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.stats import qmc

import fastsurrogate as fs

SQUARE = {"a": (0, 1), "b": (0, 1)}


def spread(count, seed=0):
    return pd.DataFrame(qmc.LatinHypercube(2, rng=seed).random(count), columns=["a", "b"])


def bowl(X):
    return (5 + (X["a"] - 0.3) ** 2 + 2 * (X["b"] - 0.6) ** 2).rename("y")


def fit(X, y=None, **settings):
    return fs.GaussianProcess(**settings).fit(X, bowl(X) if y is None else y)


def loop(function, X, steps, bounds=SQUARE, **goals):
    for _ in range(steps):
        chosen = fs.suggest(fit(X, function(X)), bounds=bounds, **goals)
        X = pd.concat([X, chosen[list(X)]], ignore_index=True)
    return X, chosen


def codes(table):
    return [notice.code for notice in table.attrs["notices"]]


def test_two_runs_lead_to_the_minimum_beyond_them_and_then_little_is_left():
    first = pd.DataFrame({"a": [0.8, 0.9], "b": [0.1, 0.2]})
    assert "little-to-gain" not in codes(loop(bowl, first, 3, minimize="y")[1])
    X, last = loop(bowl, first, 22, minimize="y")
    assert bowl(X).min() - 5 < 1e-5
    assert "little-to-gain" in codes(last)
    assert pdist(X).min() > 1e-6


def test_the_table_has_the_models_predictions_and_depends_only_on_the_seed():
    model = fit(spread(8))
    chosen = fs.suggest(model, 3, maximize="y", limits="y <= 5.5")
    assert list(chosen) == ["a", "b", "y", "y_std", "p_limits", "reason"]
    assert np.allclose(chosen[["y", "y_std"]].T, model.predict(chosen, return_std=True))
    assert chosen.equals(fs.suggest(model, 3, maximize="y", limits="y <= 5.5"))


def test_a_batch_spreads_out_and_runs_under_way_count_as_part_of_it():
    X, goals = spread(6), {"bounds": SQUARE, "minimize": "y"}
    batch = fs.suggest(fit(X), 4, **goals)[["a", "b"]]
    assert pdist(batch).min() > 0.03
    waiting = pd.concat([X, batch[:1]], ignore_index=True)
    for later in (
        fs.suggest(fit(X), pending=batch[:1], **goals),
        fs.suggest(fit(waiting, bowl(waiting)[:6].reindex(waiting.index)), **goals),
    ):
        assert cdist(later[["a", "b"]], batch[:1]).item() > 0.03


def test_a_small_feasible_region_is_found_and_then_searched():
    def responses(X):
        return pd.DataFrame({"y": X["a"] + X["b"], "g": np.hypot(X["a"] - 0.8, X["b"] - 0.85) ** 2})

    goals, first = {"minimize": "y", "limits": "g <= 0.01"}, spread(6) * 0.6
    assert "no run meets the limits" in loop(responses, first, 1, **goals)[1]["reason"].item()
    found = responses(loop(responses, first, 16, **goals)[0]).query("g <= 0.01")
    assert found["y"].min() == pytest.approx(1.65 - 0.1 * 2**0.5, abs=0.01)


def test_confidence_keeps_a_margin_for_noise_and_scatter():
    X = spread(40)
    model = fit(X, (10 + X["a"] + np.random.default_rng(0).normal(0, 0.05, 40)).rename("y"))
    plain, safe = (fs.suggest(model, maximize="a", limits="y <= 10.6", confidence=p) for p in (None, 0.99))
    assert safe["a"].item() < plain["a"].item() - 0.07
    assert safe["p_limits"].item() > 0.95
    scattering = fs.suggest(model, maximize="a", limits="y <= 10.6", confidence=0.99, tolerance={"a": 0.1})
    assert scattering["a"].item() < safe["a"].item() - 0.1
    assert scattering["p_limits"].item() > 0.95


@pytest.mark.parametrize(
    "goals",
    [{"target": {"y": 5.2}}, {"limits": "5.19 <= y <= 5.21"}, {"define": {"r": "2 * y"}, "target": {"r": 10.4}}],
)
def test_a_target_or_a_window_is_hit(goals):
    assert (bowl(loop(bowl, spread(6), 8, **goals)[0]) - 5.2).abs().min() < 0.005


def test_several_objectives_fill_the_front():
    def responses(X):
        return pd.DataFrame({"cost": X["a"] + X["b"], "gain": 2 * X["a"] - X["a"] ** 2 - X["b"]})

    added = loop(responses, spread(8), 10, minimize="cost", maximize="gain")[0][8:]
    assert added["b"].median() < 0.01
    assert np.diff(np.sort([0, *added["a"], 0.8])).max() < 0.25


def test_steps_levels_limits_and_mixtures_are_kept():
    random = np.random.default_rng(0)
    X = pd.DataFrame(100 * random.dirichlet([2, 2, 2], 14), columns=["a", "b", "c"])
    X = X.assign(tool=["A", "B"] * 7, T=random.uniform(100, 200, 14))
    model = fit(X, (X["a"] + X["T"] / 10 + 30 * (X["tool"] == "B")).rename("y"))
    bounds = {**dict.fromkeys("abc", (0, 100, 5)), "T": (100, 200, 25)}
    for goals in ({"maximize": "y"}, {}):
        chosen = fs.suggest(model, 4, bounds=bounds, limits="a + b <= 60", **goals)
        assert (chosen[["a", "b", "c"]].sum(axis=1) == 100).all()
        assert (chosen[["a", "b", "c", "T"]] % [5, 5, 5, 25] == 0).all(axis=None)
        assert (chosen["a"] + chosen["b"] <= 60).all()
        assert not chosen[list(X)].duplicated().any()
    assert fs.suggest(model, bounds=bounds, maximize="y", limits="a + b <= 60").loc[0, ["a", "tool"]].tolist() == [
        60,
        "B",
    ]
    assert fs.suggest(model, 2, maximize="y", by="tool")["tool"].tolist() == ["A", "A", "B", "B"]


def test_candidates_keep_their_index_may_hold_new_levels_and_run_out():
    pool = pd.DataFrame({"ligand": list("BBBCCCAA"), "T": [1, 2, 3, 1, 2, 3, 1, 3]}, index=list("stuvwxyz"))
    model = fit(pool[:5], pd.Series([1.0, 2, 3, 2, 3], index=list("stuvw"), name="y"))
    chosen = fs.suggest(model, 2, candidates=pool, maximize="y")
    assert sorted(chosen.index) == ["x", "z"]
    assert chosen["ligand"].tolist() == pool.loc[chosen.index, "ligand"].tolist()
    assert chosen.loc["z", "y_std"] > chosen.loc["x", "y_std"]
    assert codes(chosen) == ["new-level"]
    assert model.levels_ == {"ligand": ["B", "C"]}
    with pytest.warns(fs.SurrogateWarning, match="Only 1 of the 3"):
        assert fs.suggest(model, 3, candidates=pool, limits="T <= 2").index.tolist() == ["y"]
    with pytest.raises(ValueError, match=r"no candidates are left.*has been run"):
        fs.suggest(model, candidates=pool, pending=pool[5:], maximize="y")
    with pytest.raises(ValueError, match=r"no candidates are left.*T >= 4"):
        fs.suggest(model, candidates=pool, maximize="y", limits="T >= 4")


def test_a_setting_is_repeated_only_if_there_is_noise():
    X, steps = pd.DataFrame({"a": np.tile(np.arange(5.0), 2)}), {"a": (0, 5, 1)}
    exact = (-((X["a"] - 1.5) ** 2)).rename("y")
    assert fs.suggest(fit(X, exact), bounds=steps, maximize="y")["a"].item() == 5
    with pytest.raises(ValueError, match="every setting within the bounds"):
        fs.suggest(fit(X, exact), bounds={"a": (0, 4, 1)}, maximize="y")
    repeat = fs.suggest(fit(X, exact + np.repeat([0.5, -0.5], 5)), bounds=steps, maximize="y")
    assert repeat["a"].item() in (1, 2)
    assert repeat["reason"].item().startswith("repeats row")


def test_failed_runs_turn_suggestions_away():
    X = spread(24)
    broke, y = X["a"] > 0.7, (X["a"] - (X["b"] - 0.5) ** 2).rename("y")
    model, goals = fit(X[~broke], y[~broke]), {"bounds": SQUARE, "maximize": "y"}
    assert fs.suggest(model, **goals)["a"].item() > 0.9
    assert fs.suggest(model, failed=X[broke], **goals)["a"].item() < 0.8
    assert fs.suggest(fit(X, y.astype(object).mask(broke, "failed")), **goals)["a"].item() < 0.8


@pytest.mark.parametrize("family", [fs.GaussianProcess, fs.ResponseSurface])
def test_with_no_goals_the_runs_go_where_there_are_none(family):
    X = spread(16) * [0.4, 1]
    y = np.sin(5 * X["a"]) + np.cos(5 * X["b"])
    chosen = fs.suggest(family().fit(X, y.rename("y")), 3, bounds=SQUARE)
    assert (chosen["a"] > 0.5).all()
    assert pdist(chosen[["a", "b"]]).min() > 0.15


def test_what_cannot_be_done_is_named():
    X = spread(10)
    with pytest.raises(ValueError, match="LSSVM gives none; fit a GaussianProcess"):
        fs.suggest(fs.LSSVM().fit(X, bowl(X)), minimize="y")
    with pytest.raises(ValueError, match=r"no setting.*a \+ b >= 3"):
        fs.suggest(fit(X), minimize="y", limits="a + b >= 3")
    with pytest.raises(ValueError, match="limits on 'y' leave no room"):
        fs.suggest(fit(X), limits=["y >= 6", "y <= 5"])
    with pytest.warns(fs.SurrogateWarning, match="limits may leave no room"):
        fs.suggest(fit(X), minimize="a", limits="y <= 1")


def test_a_noisy_best_run_in_a_corner_is_not_repeated_for_ever():
    X = pd.concat([spread(10), pd.DataFrame({"a": [1.0] * 6, "b": 1.0})], ignore_index=True)
    y = (X["a"] + X["b"] + np.random.default_rng(0).normal(0, 0.1, 16)).rename("y")
    assert fs.suggest(fit(X, y), bounds=SQUARE, maximize="y")[["a", "b"]].sum(axis=None) < 2


def test_noisy_settings_are_round_and_apart_even_when_the_optimum_is_known():
    X = spread(60)
    model = fit(X, bowl(X) + np.random.default_rng(0).normal(0, 0.01, 60))
    batch = fs.suggest(model, 3, bounds=SQUARE, minimize="y")[["a", "b"]]
    assert batch.equals(batch.round(4))
    assert pdist(batch, "chebyshev").min() >= 0.02
    assert bowl(batch).max() < 5.02


def test_a_second_model_sees_detail_where_runs_crowd():
    def dimpled(X):
        distance = np.hypot(X["a"] - 0.3, X["b"] - 0.6)
        return (np.sqrt(distance**2 + 1e-4) + 0.1 * np.sin(60 * distance) ** 2).rename("y")

    X = pd.concat([spread(15), 0.03 * spread(12, 1) + [0.29, 0.58]], ignore_index=True)
    chosen = fs.suggest(fit(X, dimpled(X)), bounds=SQUARE, minimize="y")
    assert chosen["reason"].item() == "looks closely round the best run"
    assert np.hypot(chosen["a"] - 0.3, chosen["b"] - 0.6).item() < 0.001
    assert "closely" not in fs.suggest(fit(spread(27)), minimize="y")["reason"].item()


def test_covariances_with_runs_ahead_are_those_of_the_joint_distribution():
    X = spread(12)
    codes = spread(75, 1).to_numpy().T.copy()
    for family in (fs.GaussianProcess, fs.ResponseSurface):
        function = family(transform=None).fit(X, np.sin(7 * X["a"]) + X["b"])._responses[0].function
        between = function.covariance_with(codes[:, :3].copy())(codes)
        assert between == pytest.approx(function.covariance(codes, False)[:3], abs=1e-8)


def test_every_other_run_stays_nearer_to_the_best_prediction():
    X = spread(10) * 0.6
    model = fit(X, (np.sin(9 * X["a"]) + np.cos(8 * X["b"])).rename("y"), noise_std=0)
    # Running a finished setting again changes nothing but the count.
    daring, cautious = (fs.suggest(model, bounds=SQUARE, pending=X[:k], minimize="y") for k in (0, 1))
    assert cautious["y_std"].item() < 0.8 * daring["y_std"].item()
    assert cautious["y"].item() < daring["y"].item()


def test_without_bounds_suggestions_stay_near_inputs_that_varied_together():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": (a := random.random(60)), "b": a + random.normal(0, 0.05, 60)})
    model = fit(X, (X["a"] - X["b"] + random.normal(0, 0.01, 60)).rename("y"))
    near = fs.suggest(model, maximize="y")
    assert 0.08 < (near["a"] - near["b"]).item() < 0.3
    assert codes(near) == ["near-the-runs"]
    assert fs.suggest(model, bounds=SQUARE, maximize="y").eval("a - b").item() > 0.5


def test_candidates_keep_to_a_stated_total():
    model, goals = fit(spread(8)), {"mixture": {("a", "b"): 1}, "minimize": "y"}
    candidates = pd.DataFrame({"a": [0.3, 0.33, 0.9], "b": [0.6, 0.66, 0.1]})
    assert set(fs.suggest(model, 2, candidates=candidates, **goals).index) == {1, 2}
    with pytest.raises(ValueError, match=r"none of the 1 is within 'a \+ b = 1'"):
        fs.suggest(model, candidates=candidates[:1], **goals)


def test_runs_too_few_to_show_noise_are_not_repeated_in_all_but_name():
    X = pd.DataFrame({"a": [0.0, 1.0], "b": [0.0, 1.0]})
    chosen = fs.suggest(fit(X, pd.Series([1.0, 3.0], name="y")), 4, maximize="y")
    assert cdist(chosen[["a", "b"]], X, "chebyshev").min() > 0.01
