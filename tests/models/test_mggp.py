import _thread
import threading
import time

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from reference import trees as naive

import fastsurrogate as fs
from fastsurrogate.data.runs import renumbered
from fastsurrogate.models.mggp import search as mggp_search
from fastsurrogate.models.mggp.weights import held_out_error, least_squares

TURNING = ["texture", "speed", "feed", "depth"]
PAPER = {
    "population": 100,
    "runs": 3,
    "tournament": 6,
    "pareto_tournament": 0.7,
    "elitism": 0.7,
    "target": 0.2,
    "max_genes": 8,
    "max_depth": 4,
    "functions": ["×", "−", "+", "sin", "cos", "exp", "tanh", "plog"],
    "crossover": 0.84,
    "mutation": 0.14,
}


@pytest.fixture(scope="module")
def edm_formulas(edm):
    return fs.MGGP(generations=30).fit(*edm)


def sampled(formula, inputs, low, high, rows=100, seed=0):
    X = np.random.default_rng(seed).uniform(low, high, (rows, inputs))
    return X, sympy.lambdify(sympy.symbols(f"x:{inputs}"), sympy.sympify(formula))(*X.T)


@pytest.mark.parametrize(
    ("formula", "inputs", "low", "high"),
    [
        ("2.5*x0**2 - 1.3*x1 + 0.7", 4, 0, 5),
        ("x0*x1 + sin(x2)", 5, -2, 2),
        ("3*sin(2.5*x0) + x1", 3, -3, 3),
        ("2*x1*exp(-0.7*x0) + 3", 2, 0, 4),
        ("x0*x1/x2**2", 4, 1, 5),
        ("x0*x1 + x2*x3 + x4*x5", 8, 10, 200),
    ],
)
def test_it_recovers_known_formulas(formula, inputs, low, high):
    model = fs.MGGP(transform=None).fit(*sampled(formula, inputs, low, high))
    X, y = sampled(formula, inputs, low, 2 * high, seed=1)
    np.testing.assert_allclose(model.predict(X), y, atol=1e-9 * np.ptp(y))
    assert sympy.count_ops(model.formula()) <= sympy.count_ops(formula) + 3


@pytest.mark.parametrize("seed", range(3))
def test_the_papers_settings_pass_its_training_r2(seed):
    rows, _ = fs.split(fs.augment(fs.datasets.turning(), random_state=seed), groups="rows", random_state=seed)
    model = fs.MGGP(**PAPER, generations=300, random_state=seed).fit(rows[TURNING], rows["Rz"], groups="rows")
    assert model.tradeoff_["r2"].max() > 0.848


def test_one_seed_gives_one_result_on_any_number_of_threads(edm, edm_formulas, threads):
    for count in (1, 3):
        threads(count)
        again = edm_formulas.clone().fit(*edm)
        assert [one.function.state() for one in again._responses] == [
            one.function.state() for one in edm_formulas._responses
        ]
    other = edm_formulas.clone().set_params(random_state=1).fit(*edm)
    assert other._responses[0].function.state() != edm_formulas._responses[0].function.state()


def test_any_row_of_the_tradeoff_can_be_selected_and_saved(edm, edm_formulas, tmp_path):
    X, Y = edm
    edm_formulas.save(tmp_path / "model.fsm")
    model = fs.load(tmp_path / "model.fsm")
    table = model.tradeoff_
    pd.testing.assert_frame_equal(table, edm_formulas.tradeoff_)
    assert table["response"][table["selected"]].tolist() == model.responses_
    for _, front in table.groupby("response"):
        assert (front["complexity"].diff()[1:] > 0).all()
        assert (front["rmse"].diff()[1:] < 0).all()
    for label, row in table.iloc[::7].iterrows():
        scores = fs.evaluate(model.select(label), X, Y).metrics.loc[row["response"]]
        assert [scores["rmse"], scores["r2"]] == pytest.approx([row["rmse"], row["r2"]], abs=1e-12)
        assert model.formula(row["response"]) == row["formula"]
    model.save(tmp_path / "model.fsm")
    np.testing.assert_array_equal(fs.load(tmp_path / "model.fsm").predict(X), model.predict(X))
    with pytest.raises(ValueError, match="row must be"):
        model.select(len(table))


@pytest.mark.parametrize("seed", range(6))
def test_no_pole_lies_between_the_runs(seed):
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (25, 2))
    y = 1 / (X[:, 0] - 0.1) + np.log(abs(X[:, 1])) if seed % 2 else random.standard_cauchy(25)
    model = fs.MGGP(generations=40, random_state=seed).fit(X, y)
    grid = fs.Grid.over(model, points=501)
    assert np.abs(model.predict_grid(grid) - (y.min() + y.max()) / 2).max() < 2 * np.ptp(y)
    for row in range(len(model._responses[0].function.rows)):
        assert np.abs(model.select(row).predict_grid(grid)).max() < 100 * np.ptp(y)


def test_noisy_copies_do_not_pass_for_evidence():
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.normal(size=(25, 4)), columns=[*"abcy"])
    rows = fs.augment(noise, copies=4, noise=0.01)
    by_run, by_row = (fs.MGGP().fit(rows[[*"abc"]], rows["y"], groups) for groups in (None, "rows"))
    assert by_run.score(rows, rows["y"]) < 0.4 < by_row.score(rows, rows["y"])


def test_chance_fits_are_not_chosen():
    random = np.random.default_rng(0)
    tables = [
        random.normal(size=(6, 60)),
        np.repeat(random.normal(size=(3, 2)), 5, axis=0),
        pd.DataFrame({"label": [f"run {number}" for number in range(30)]}),
    ]
    for X, most in zip(tables, [1, 0, 0], strict=True):
        y = random.normal(size=len(X))
        assert len(fs.MGGP(generations=30).fit(X, y)._responses[0].function.terms) <= most


@pytest.mark.parametrize("means", [[1, 2], [1, 7, 3]])
def test_a_few_repeated_levels_that_differ_are_told_apart(means):
    X = np.repeat(means, 5)[:, None]
    y = X[:, 0] + np.random.default_rng(0).normal(size=len(X)) / 10
    model = fs.MGGP(categorical=["x0"]).fit(X, y)
    np.testing.assert_allclose(model.predict(X[::5]), y.reshape(-1, 5).mean(axis=1), rtol=1e-6)


def test_a_few_large_groups_still_give_a_formula():
    X, y = sampled("x0*x1 + sin(x2)", 3, -2, 2)
    noisy = y + np.random.default_rng(0).normal(size=100) / 10
    assert fs.MGGP(generations=30).fit(X, noisy, groups=np.arange(100) % 3).score(X, y) > 0.99


@given(st.integers(0, 5), st.sampled_from([8, 15, 200]), st.integers(0, 99))
def test_the_held_out_error_is_that_of_refits(genes, labels, seed):
    random = np.random.default_rng(seed)
    outputs, y, runs = random.normal(size=(genes, 40)), random.normal(size=40), renumbered(random.choice(labels, 40))
    squares = 0
    for run in range(runs.max() + 1):
        weights, _ = naive.least_squares(outputs[:, runs != run], y[runs != run])
        squares += ((y - weights[0] - weights[1:] @ outputs)[runs == run] ** 2).sum()
    assert held_out_error(*least_squares(outputs, y, np.full(40, 1 / 40))[1:], runs, 1) == pytest.approx(squares / 40)


def test_a_long_table_is_searched_in_part_and_weighted_in_full():
    X, y = sampled("x0*x1 + x2", 3, -2, 2, rows=50_000)
    y += np.random.default_rng(1).normal(size=len(y))
    model = fs.MGGP(generations=10, runs=1).fit(X, y)
    outputs = [tree.evaluate(X.T) for _, tree in model._responses[0].function.terms]
    assert np.mean((model.predict(X) - y) ** 2) < (1 + 5e-5) * naive.least_squares(outputs, y)[1].var() < 1.02


def test_only_new_candidates_count_and_a_target_ends_the_runs():
    X, y = sampled("x0*x1 + sin(x2)", 3, -2, 2)
    model = fs.MGGP(population=100, generations=11, runs=2, elitism=0.6, crossover=0.3, mutation=0.2)
    assert model.fit(X, y).evaluations_ == pytest.approx(2 * (100 + 10 * 40 * 0.5), abs=45)
    model = fs.MGGP(generations=10**6, target=0.3).fit(X, y)
    assert model.tradeoff_["rmse"].min() <= 0.3
    assert model.evaluations_ < 10_000


@pytest.mark.parametrize("count", [1, 2])
def test_one_timeout_is_shared_by_all_runs_and_responses(edm, count, threads, monkeypatch):
    now, calls, evolve = [0.0], threading.Lock(), mggp_search.evolve

    def evolve_for_a_second(controls, pool, crowd, children, to_shorten):
        evolve(controls, pool, crowd, children, to_shorten)
        with calls:
            now[0] += children > 0

    fs.MGGP(generations=1).fit(*edm)
    threads(count)
    monkeypatch.setattr(mggp_search, "evolve", evolve_for_a_second)
    monkeypatch.setattr(mggp_search, "perf_counter", lambda: now[0])
    model = fs.MGGP(generations=None, timeout=90, runs=3).fit(*edm)
    assert 89 <= now[0] <= 95
    assert min(one.function.evaluations for one in model._responses) > model.evaluations_ / 10


def test_ctrl_c_ends_every_run_and_keeps_the_old_fit(edm, edm_formulas):
    model = edm_formulas.clone().fit(*edm).set_params(generations=10**9)
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(*edm)
    assert model.evaluations_ == edm_formulas.evaluations_
    time.sleep(0.1)
    used = time.process_time()
    time.sleep(0.2)
    assert time.process_time() - used < 0.1, "a run is still going"


@pytest.mark.parametrize(
    "settings",
    [
        {"functions": ["+", "erf"]},
        {"functions": []},
        {"population": 1},
        {"population": 10**9},
        {"generations": 0},
        {"generations": None},
        {"runs": 0},
        {"max_genes": 0},
        {"max_depth": 99},
        {"tournament": 0},
        {"pareto_tournament": 1.5},
        {"elitism": 1},
        {"crossover": 0.9, "mutation": 0.9},
        {"tuning": -0.1},
        {"target": float("nan")},
        {"timeout": 0},
        {"random_state": -1},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(settings, edm):
    with pytest.raises(ValueError, match=next(iter(settings))):
        fs.MGGP(**settings).fit(*edm)


def test_too_few_rows_are_refused():
    with pytest.raises(ValueError, match=r"3 rows, too few"):
        fs.MGGP().fit(np.eye(3), [1, 2, 3])


def test_constant_responses_and_inputs():
    X, y = sampled("2*x1 + 1", 3, 0, 1, rows=12)
    X[:, 0] = 5
    assert str(fs.MGGP(generations=5).fit(X, y).formula()) == "2*x1 + 1"
    assert fs.MGGP().fit(X, np.full(12, 0.1)).predict(X).tolist() == [0.1] * 12
    np.testing.assert_allclose(fs.MGGP().fit(0 * X, y).predict(X), y.mean())
