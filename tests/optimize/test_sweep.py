import pickle
import signal
import tracemalloc
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import pareto

import fastsurrogate as fs
from fastsurrogate.optimize.pareto import archive
from fastsurrogate.optimize.problem import Problem
from fastsurrogate.space import tiles

# current, pulse, Ra, MRR, OC and the three deviations, from the EDM paper's Table 7.
PAPER_PICKS = {
    "min Ra": [5.00, 2.0, 4.179, 4.5472, 0.088462, 0.14251, 0.26054, 0.0041408],
    "min OC": [5.00, 2.0, 4.179, 4.5472, 0.088462, 0.14251, 0.26054, 0.0041408],
    "max MRR": [8.52, 4.1, 7.0553, 18.147, 0.119900, 0.21968, 0.67045, 0.0037671],
    "knee": [5.96, 3.8, 5.0649, 10.139, 0.096409, 0.39553, 0.81580, 0.0038061],
}


def test_the_edm_papers_front(edm_ml, edm_goals):
    front = fs.sweep(edm_ml, points=51, **edm_goals)
    assert (front.evaluated, front.skipped, front.feasible, len(front.table)) == (5202, 0, 1832, 315)
    assert set(front.table.material) == {"Graphite"}
    added = ["Ra_std", "MRR_std", "OC_std", "p_limits", "extrapolation"]
    assert list(front.table) == [*edm_ml.inputs_, "Ra", "MRR", "OC", *added]
    assert list(front.picks.index) == list(PAPER_PICKS)
    np.testing.assert_allclose(front.picks.iloc[:, 1:-2], list(PAPER_PICKS.values()), rtol=1e-3)
    assert front.measured.index.tolist() == [11, 14, 17]


def test_the_dense_edm_front_in_little_memory(edm_ml, edm_goals, threads):
    threads(2)
    fs.sweep(edm_ml, points=51, **edm_goals)
    tracemalloc.start()
    front = fs.sweep(edm_ml, **edm_goals)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (front.evaluated, front.skipped) == (2 * 1001**2, 0)
    assert (front.feasible, len(front)) == pytest.approx((699_800, 71_700), abs=100)
    assert peak < 50e6


def brute_force(model, X, grid, goals, limits):
    """The expected table and counts. `limits` are (name, sign, value), and `cost` is the defined quantity."""
    table = grid.table()
    mean, std = (part.reshape(grid.size, -1) for part in model.predict_grid(grid, return_std=True))
    table[["u", "v", "w"]], table["cost"] = mean, abs(table.a - 0.5) + (table.tool == "hard") + mean[:, 2].clip(max=2)
    table[["u_std", "v_std", "w_std"]] = std
    table["extrapolation"] = model._surrogate.region.extrapolation(model._training.factors.codes(table))
    feasible = evaluated = goals["extrapolate"] | (table.extrapolation <= 1 + 1e-9)
    for name, sign, value in limits:
        end = table[name]
        if goals["confidence"] and name == "cost":
            reach = sign * NormalDist().inv_cdf(goals["confidence"]) * table.w_std / table.w
            end = end - table.w.clip(upper=2) + (table.w * np.exp(reach)).clip(upper=2)
        if goals["confidence"] and name in model.responses_:
            shift = sign * NormalDist().inv_cdf(goals["confidence"]) * table[f"{name}_std"]
            end = end * np.exp(shift / end) if name == "w" else end + shift
        feasible = feasible & (sign * end <= sign * value)
    groups = [group for _, group in table[feasible].groupby(goals["by"] or (lambda _: 0))]
    values = [np.hstack([group[goals["minimize"]], -group[goals["maximize"]]]) for group in groups]
    fronts = [group[pareto.nondominated(one)] for group, one in zip(groups, values, strict=True)]
    return fronts, evaluated.sum(), feasible.sum()


@settings(max_examples=60)
@given(
    order=st.permutations(["a", "tool", "b", "c"]),
    counts=st.tuples(*[st.integers(1, 9)] * 3),
    objectives=st.lists(st.sampled_from(["u", "v", "w", "a", "c", "cost"]), min_size=1, max_size=5, unique=True),
    minimised=st.integers(0, 5),
    limits=st.lists(
        st.sampled_from(
            [
                ("u", 1, 1.5),
                ("u", -1, 0.6),
                ("w", 1, 3),
                ("w", -1, 0.5),
                ("b", 1, 1.2),
                ("cost", 1, 2.2),
                ("v", 1, -0.3),
            ]
        )
    ),
    options=st.fixed_dictionaries(
        {
            "confidence": st.sampled_from([None, 0.5, 0.9]),
            "by": st.sampled_from([None, "tool"]),
            "extrapolate": st.booleans(),
        }
    ),
    tile_points=st.sampled_from([32, tiles.TILE_POINTS]),
)
def test_every_goal_combined_against_brute_force(
    plant, plant_model, order, counts, objectives, minimised, limits, options, tile_points
):
    X = plant[0]
    axes = {
        name: np.linspace(*X[name].quantile([0.02, 0.97]), count + 1) for name, count in zip("abc", counts, strict=True)
    }
    axes["tool"] = ["worn", "hard", "soft"]
    grid = fs.Grid({name: axes[name] for name in order})
    goals = options | {"minimize": objectives[:minimised], "maximize": objectives[minimised:]}
    goals["limits"] = [f"{name} {'<=' if sign > 0 else '>='} {value}" for name, sign, value in limits]
    goals["define"] = {"cost": "abs(a - 0.5) + (tool == 'hard') + min(w, 2)"}
    fronts, evaluated, feasible = brute_force(plant_model, X, grid, goals, limits)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiles, "TILE_POINTS", tile_points)
        if not fronts:
            with pytest.raises(fs.InfeasibleError):
                fs.sweep(plant_model, grid, **goals)
            return
        front = fs.sweep(plant_model, grid, **goals)
    assert (front.evaluated, front.skipped, front.feasible) == (evaluated, grid.size - evaluated, feasible)
    expected = pd.concat(fronts, ignore_index=True)
    pd.testing.assert_frame_equal(front.table[list(expected)], expected, check_like=True, rtol=1e-6)
    knees = pd.concat([one.iloc[[pareto.knee(one[objectives].to_numpy() * front.goals.signs)]] for one in fronts])
    if len(objectives) > 2 and not {"a", "c"} & set(objectives):  # Otherwise two points can be equally near.
        np.testing.assert_allclose(front.picks[objectives][len(objectives) :: len(objectives) + 1], knees[objectives])


@pytest.mark.parametrize("options", [{}, {"resolution": 0.02}, {"confidence": 0.9, "by": "material"}])
def test_any_thread_count_gives_the_same_front(edm_ml, edm_goals, threads, options):
    tables = []
    for count in (1, 2, 5):
        threads(count)
        tables.append(fs.sweep(edm_ml, points=501, **edm_goals, **options).table)
    assert tables[0].equals(tables[1])
    assert tables[0].equals(tables[2])


def test_many_tiles_give_the_front_of_the_whole_grid(edm_ml, edm_goals):
    grid = fs.Grid.over(edm_ml, 701)
    values = edm_ml.predict_grid(grid).reshape(-1, 3)
    values = values[(values[:, 0] <= 8) & (values[:, 2] <= 0.12)]
    table = fs.sweep(edm_ml, grid, **edm_goals).table
    assert np.array_equal(table[["Ra", "MRR", "OC"]], values[fs.pareto_mask(values * [1, -1, 1])])


def test_resolution_keeps_a_cover_of_the_front_and_its_ends(edm_ml, edm_goals):
    exact, thin = (fs.sweep(edm_ml, points=301, resolution=one, **edm_goals) for one in (None, 0.02))
    assert 20 < len(thin) < len(exact) / 10
    assert len(thin.table.merge(exact.table, on=["material", "current", "pulse", "Ra"])) == len(thin)
    pd.testing.assert_frame_equal(thin.picks[:3], exact.picks[:3])
    whole, kept = (one.table[["Ra", "OC", "MRR"]].to_numpy() * [1, 1, -1] for one in (exact, thin))
    assert ((kept - whole[:, None]) / np.ptp(whole, axis=0)).max(axis=2).min(axis=1).max() < 0.025


def test_a_front_past_the_limit_stops_the_sweep(edm_ml, edm_goals, monkeypatch):
    monkeypatch.setattr(archive, "MAX_FRONT_ROWS", 5000)
    with pytest.raises(ValueError, match=r"5,000 rows.*resolution"):
        fs.sweep(edm_ml, points=500_001, **edm_goals)
    assert len(fs.sweep(edm_ml, resolution=0.01, **edm_goals)) < 5000


def test_progress_is_reported_and_ctrl_c_stops_a_long_sweep(edm_ml, edm_goals):
    seen = []
    with fs.progress.listening(lambda *state: seen.append(state)):
        fs.sweep(edm_ml, points=501, by="material", **edm_goals)
    assert [done for _, done, _ in seen] == list(range(seen[0][2] + 1))

    def interrupt(task, done, total):
        if done == 3:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt), fs.progress.listening(interrupt):
        fs.sweep(edm_ml, points=500_001, minimize="Ra", prune=False)


def test_an_impossible_limit_names_itself_and_the_nearest_point(edm_ml):
    lowest = fs.sweep(edm_ml, points=301, minimize="Ra").table.iloc[0]
    with pytest.raises(fs.InfeasibleError, match=r"Ra <= 1 is met nowhere.*material = Graphite, current = 5") as raised:
        fs.sweep(edm_ml, points=301, maximize="MRR", limits=["Ra <= 1", "OC <= 5"])
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.limits == ["Ra <= 1"]
    assert error.nearest.Ra == pytest.approx(lowest.Ra)


@pytest.mark.parametrize(
    ("goals", "message"),
    [
        ({"limits": ["Ra <= 5", "MRR >= 20"]}, "not all together: Ra <= 5, MRR >= 20"),
        ({"limits": ["Ra <= 4.3"], "confidence": 0.99}, "at confidence 0.99"),
        ({"limits": ["Ra <= 1"], "by": "material"}, "(?s)For Copper.*For Graphite"),
        ({"define": {"q": "log(-Ra)"}, "maximize": "q"}, "'q' is not a finite number"),
    ],
)
def test_other_reasons_for_no_feasible_point(edm_ml, goals, message):
    with pytest.raises(fs.InfeasibleError, match=message):
        fs.sweep(edm_ml, points=21, minimize="OC", **goals)


def test_a_level_with_no_feasible_point_is_reported_and_left_out(edm_ml):
    front = fs.sweep(edm_ml, points=21, minimize="Ra", limits="MRR >= 25", by="material")
    assert list(front.picks.index) == [("Graphite", "min Ra"), ("Graphite", "knee")]
    assert "MRR >= 25" in front.infeasible_levels["Copper"]
    assert front.evaluated == 2 * 21**2


def test_a_pick_far_beyond_the_runs_is_warned_of():
    line = fs.ResponseSurface(degree=1).fit(np.arange(5.0)[:, None], np.arange(5.0))
    assert fs.sweep(line, points=3, maximize="y").notices == []
    with pytest.warns(fs.SurrogateWarning, match="A pick predicts y = 6, but the runs gave 0 to 4") as caught:
        front = fs.sweep(line, points=3, bounds={"x0": (0, 6)}, extrapolate=True, maximize="y")
    assert (caught[0].filename, caught[0].message.notice) == (__file__, front.notices[0])


def test_by_takes_a_number_with_listed_values(edm_ml):
    front = fs.sweep(edm_ml, points=5, bounds={"current": {5, 9}}, minimize="Ra", by="current")
    assert front.table.current.tolist() == front.measured.current.tolist() == [5, 9]


def test_measured_runs_meet_the_limits_and_bounds(plant, plant_model):
    goals = {"minimize": ["u", "cost"], "limits": "w < 9", "define": {"cost": "v + a"}}
    front = fs.sweep(plant_model, points=5, bounds={"tool": {"hard", "worn"}, "c": (0.3, 0.9)}, **goals)
    runs = pd.concat(plant, axis=1).eval("cost = v + a").query("w < 9 and tool != 'soft' and 0.3 <= c <= 0.9")
    runs["repeats"] = 1
    pd.testing.assert_frame_equal(front.measured, runs[pareto.nondominated(runs[["u", "cost"]].to_numpy())])


@pytest.mark.parametrize("inputs", [["a"], ["c"], ["c", "a"], ["b", "tool"]])
def test_a_model_of_only_some_of_the_inputs(plant, inputs):
    X, Y = plant
    models = [fs.GaussianProcess().fit(X, Y.u), fs.GaussianProcess().fit(X[inputs], Y.v)]
    table = fs.sweep(models, points=40, minimize=["u", "v"]).table
    np.testing.assert_allclose(table.v, models[1].predict(table), atol=1e-9)


def test_several_models_with_different_inputs_rows_and_levels(plant):
    X, Y = plant
    some = X.tool != "hard"
    first = fs.GaussianProcess().fit(X[["c", "tool", "a"]], Y.u)
    second = fs.LSSVM(transform=None).fit(X[some][["tool", "b", "a"]], Y.v[some])
    front = fs.sweep([first, second], points=6, minimize=["u", "v"], extrapolate=True)
    table = fs.Grid.over([first, second], 6).table()
    table = table.assign(u=first.predict(table), v=second.predict(table))
    expected = table[pareto.nondominated(table[["u", "v"]].to_numpy().round(9))].reset_index(drop=True)
    pd.testing.assert_frame_equal(front.table[list(table)], expected)
    assert set(table.tool) == {"soft", "worn"}
    assert "v_std" not in front.table
    pd.testing.assert_frame_equal(front.measured[["u", "v"]], Y.loc[front.measured.index, ["u", "v"]])
    assert len(front.measured)
    with pytest.raises(ValueError, match="more than one model predicts 'u'"):
        fs.sweep([first, first], minimize="u")


@pytest.mark.parametrize("family", ["GaussianProcess", "LSSVM", "ResponseSurface", "MGGP"])
def test_a_constant_response_and_input_and_a_name_like_ours(family):
    X = pd.DataFrame({"a": np.linspace(1, 2, 9), "fixed": 3.0})
    model = getattr(fs, family)(**{"generations": 3} if family == "MGGP" else {}).fit(
        X, pd.DataFrame({"flat": 2.0, "up": X.a, "up_std": X.a**2})
    )
    front = fs.sweep(model, points=11, minimize=["flat", "up"], maximize="a")
    assert (len(front), front.skipped) == (11, 0)
    assert front.picks.a["knee"] == pytest.approx(1.5)
    np.testing.assert_allclose(front.table.up_std, model.predict(front.table)[:, 2], rtol=1e-6)


def test_a_grid_must_fit_the_model(edm_ml):
    axes = {"material": "Copper", "current": [5, 9]}
    for grid, message in [(axes, "no axis for 'pulse'"), (axes | {"pulse": 2, "volts": 1}, "axis 'volts'")]:
        with pytest.raises(ValueError, match=message):
            fs.sweep(edm_ml, fs.Grid(grid), minimize="Ra")
    with pytest.raises(ValueError, match="either a grid"):
        fs.sweep(edm_ml, fs.Grid.over(edm_ml), points=3, minimize="Ra")
    with pytest.raises(ValueError, match="not fitted"):
        fs.sweep(fs.GaussianProcess(), minimize="Ra")


def test_confidence_on_a_large_grid_gives_the_exact_front_from_few_standard_deviations(plant_model, monkeypatch):
    goals, judged = {"minimize": "v", "maximize": "u", "limits": ["u <= 1.4", "w >= 1"], "extrapolate": True}, []
    grid = fs.Grid.over(plant_model, 50)
    mean, std = (part.reshape(-1, 3) for part in plant_model.predict_grid(grid, return_std=True))
    reach = NormalDist().inv_cdf(0.9) * std
    held = mean[(mean[:, 0] + reach[:, 0] <= 1.4) & (mean[:, 2] * np.exp(-reach[:, 2] / mean[:, 2]) >= 1)]
    confident = Problem.confident
    monkeypatch.setattr(Problem, "confident", lambda *given: judged.append(given[1].shape[1]) or confident(*given))
    front = fs.sweep(plant_model, grid, confidence=0.9, **goals)
    assert np.array_equal(front.table[["u", "v", "w"]], held[fs.pareto_mask(held[:, :2] * [-1, 1])])
    assert front.feasible == pytest.approx(len(held), rel=0.03)
    assert sum(judged) < len(held) / 10
    assert front.feasible_is_estimate
    assert f"about {front.feasible:,} feasible" in repr(front)
    counted = fs.sweep(plant_model, grid, confidence=0.9, prune=False, **goals)
    assert (counted.feasible, counted.feasible_is_estimate) == (len(held), False)
    assert counted.table.equals(front.table)


def test_a_batch_of_many_formulas_is_cut_up_for_the_same_front(edm_ml, edm_goals):
    many = edm_goals | {"limits": edm_goals["limits"] + [f"Ra + {k} * OC <= 999" for k in range(150)]}
    plain = fs.sweep(edm_ml, points=151, **edm_goals).table
    assert fs.sweep(edm_ml, points=151, **many).table[["Ra", "MRR", "OC"]].equals(plain[["Ra", "MRR", "OC"]])
