import numpy as np
import pandas as pd
import pytest
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.indicators.hv import HV
from pymoo.optimize import minimize

import fastsurrogate as fs

QUICK = {"population": 30, "generations": 25}


def test_edm_hypervolume_is_that_of_the_dense_grid(edm_ml, edm_goals):
    front, dense = fs.nsga2(edm_ml, **edm_goals), fs.sweep(edm_ml, **edm_goals)
    found, exact = (one.table[["Ra", "OC", "MRR"]].to_numpy() * [1, 1, -1] for one in (front, dense))
    volume = HV(ref_point=exact.max(axis=0))
    assert volume(found) >= 0.99 * volume(exact)
    assert (front.table.Ra <= 8).all()
    assert (front.table.OC <= 0.12).all()
    assert fs.pareto_mask(found).all()
    assert list(front.table) == list(dense.table)
    assert front.picks.index.equals(dense.picks.index)
    np.testing.assert_allclose(front.table[["Ra", "MRR", "OC"]], edm_ml.predict(front.table), rtol=1e-9)


def test_twelve_inputs_reach_the_known_front():
    X = np.random.default_rng(0).random((150, 12))
    Y = pd.DataFrame({"near": np.square(X - 0.3).sum(axis=1), "far": np.square(X - 0.7).sum(axis=1)})
    table = fs.nsga2(fs.ResponseSurface().fit(X, Y), minimize=["near", "far"], generations=150).table
    # The front is the line between the two centres.
    assert np.median(np.sqrt(table.near) + np.sqrt(table.far)) < 1.02 * 0.4 * np.sqrt(12)
    assert max(table.near.min(), table.far.min()) < 0.05


def test_every_goal_combined(plant, plant_model):
    goals = {"minimize": ["u", "cost"], "define": {"cost": "v + a"}, "limits": "0.5 < w < 6", "confidence": 0.95}
    bounds = {"tool": {"hard", "worn"}, "a": (0.1, 0.9, 0.1), "b": {0.7, 1.0, 1.1}}
    front = fs.nsga2(plant_model, bounds=bounds, by="tool", **goals, **QUICK)
    table = front.table
    assert set(table.tool) == bounds["tool"]
    assert set(table.b) <= bounds["b"]
    assert table.a.equals(table.a.round(1))
    lower, upper = plant_model.predict_interval(table, probability=0.9)
    assert (lower[:, 2] > 0.5).all()
    assert (upper[:, 2] < 6).all()
    assert plant_model._surrogate.region.extrapolation(plant_model._training.factors.codes(table)).max() <= 1
    assert front.skipped > 0


def test_the_seed_decides_the_result(edm_ml, edm_goals, threads):
    first = fs.nsga2(edm_ml, **edm_goals, **QUICK).table
    threads(1)
    assert first.equals(fs.nsga2(edm_ml, **edm_goals, **QUICK).table)
    assert not first.equals(fs.nsga2(edm_ml, random_state=1, **edm_goals, **QUICK).table)
    assert len(fs.nsga2(edm_ml, resolution=0.1, **edm_goals, **QUICK)) < len(first) / 2


@pytest.mark.parametrize("define", [None, {"d": "1 - a - b - c - e - f - g - h"}])
def test_a_mixture_of_many_parts_yields_only_mixtures(mixture, define):
    front = fs.nsga2(mixture(8), minimize="u", maximize="v", define=define, **QUICK)
    assert len(front) > 20
    np.testing.assert_allclose(front.table[list("abcdefgh")].sum(axis=1), 1)
    assert front.table.extrapolation.max() <= 1


def test_a_space_smaller_than_the_population(edm_ml):
    search = {"bounds": {"current": {5, 9}, "pulse": 4}, "minimize": "Ra"}
    pd.testing.assert_frame_equal(fs.nsga2(edm_ml, **search).table, fs.sweep(edm_ml, **search).table)


def test_undefined_values_never_reach_the_front(edm_ml):
    front = fs.nsga2(edm_ml, minimize="q", define={"q": "sqrt(current - 9)"}, extrapolate=True, **QUICK)
    assert 0 <= front.table.q[0] < 0.5


def test_no_feasible_point(edm_ml):
    with pytest.raises(fs.InfeasibleError, match=r"Ra <= 1.*nearest point is material = Graphite"):
        fs.nsga2(edm_ml, maximize="MRR", limits="Ra <= 1", **QUICK)


@pytest.mark.parametrize("setting", [{"population": 1}, {"generations": 0}, {"random_state": -1}])
def test_bad_settings_are_named(edm_ml, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        fs.nsga2(edm_ml, minimize="Ra", **setting)


def test_another_pymoo_algorithm_solves_the_same_problem(edm_ml, edm_goals):
    problem = fs.pymoo_problem(edm_ml, **edm_goals)
    result = minimize(problem, SMSEMOA(pop_size=20), ("n_gen", 8), seed=1, save_history=True)
    predicted = edm_ml.predict(problem.table(result.X))
    np.testing.assert_allclose(result.F, predicted[:, [0, 2, 1]] * [1, 1, -1], rtol=1e-9)
    assert (predicted[:, [0, 2]] <= [8, 0.12]).all()
    assert len(problem.front(result.X)) == len(result.X)
