from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import fastsurrogate as fs

GOALS = '--minimize Ra,OC --maximize MRR --limit "Ra<=8" --limit "OC<=0.12" --points 51'
TABLE = "sweep edm.csv --inputs material,current,pulse"
PAPER = f"{TABLE} --method ml {GOALS}"


def scattered(inputs, rows, **responses):
    points = np.random.default_rng(0).random((rows, inputs))
    table = pd.DataFrame(points, columns=[f"x{n}" for n in range(inputs)])
    fs.write_table(table.assign(**responses), "runs.csv")
    return f"sweep runs.csv --inputs {','.join(table)}"


def test_the_papers_settings(command, edm, edm_ml):
    result = command(f"{PAPER} --out front.csv --json").json
    knee = next(pick for pick in result["picks"] if pick["pick"] == "knee")
    assert (knee["material"], knee["current"], knee["pulse"]) == ("Graphite", pytest.approx(5.96), pytest.approx(3.8))
    assert (result["evaluated"], result["front_size"], len(fs.read_table("front.csv"))) == (5202, 315, 315)
    refitted = fs.cross_validate(edm_ml, *edm).metrics
    assert result["validation"]["metrics"]["Ra"]["rmse"] == pytest.approx(refitted.loc["Ra", "rmse"])


def test_what_people_read(command):
    status, out, _ = command(PAPER)
    parts = ["RMSE", "Recommended settings", "p_limits", "to pass 95%", "knee", "Best measured runs", "skipped"]
    places = [out.index(part) for part in parts]
    assert (status, places) == (0, sorted(places))
    assert "no better than the mean" not in out


def test_a_model_file_gives_the_same_as_its_table(command):
    assert (
        command("fit edm.csv --inputs material,current,pulse --responses Ra,MRR,OC --method ml --out edm.fsm").status
        == 0
    )
    assert command(f"sweep edm.fsm {GOALS} --json").json == command(f"{PAPER} --json").json


def test_a_model_file_may_be_given_its_own_inputs(command, refusal, saved):
    assert command(f"sweep edm.fsm --inputs pulse,material,current {GOALS}").status == 0
    assert "only some of the model's inputs" in refusal(f"sweep edm.fsm --inputs pulse {GOALS}")


def test_limits_and_bounds_may_be_comma_separated(command, refusal):
    fs.write_table(fs.datasets.edm().rename(columns={"Ra": "Ra, µm"}), "runs.csv")
    line = "sweep runs.csv --inputs material,current,pulse --maximize MRR --points 11 --no-validate --json"
    apart = command(f"{line} --limit '4<Ra, µm<6' --limit OC<0.12 --bounds pulse=2,4 --bounds current=5:9").json
    assert command(f"{line} --limit '4<Ra, µm<6,OC<0.12' --bounds pulse=2,4,current=5:9").json == apart
    assert "OC<0,12" in refusal(f"{line} --limit OC<0,12")


def test_every_goal_reaches_the_library(command, saved):
    line = (
        "sweep edm.fsm --minimize energy --minimize Ra --maximize MRR --define energy=current*pulse --limit 'OC <= 0.2'"
        " --by material --confidence 0.9 --bounds current=4:9:0.5 --bounds pulse=2,3.5,6 --extrapolate"
        " --resolution 0.05 --out front.csv"
    )
    front = fs.sweep(
        saved,
        minimize=["energy", "Ra"],
        maximize=["MRR"],
        define={"energy": "current*pulse"},
        limits=["OC <= 0.2"],
        by="material",
        confidence=0.9,
        bounds={"current": (4, 9, 0.5), "pulse": {2, 3.5, 6}},
        extrapolate=True,
        resolution=0.05,
    )
    status, _, err = command(line)
    assert (status, "unlike any run" in err) == (0, True)
    assert_frame_equal(fs.read_table("front.csv"), front.table.reset_index(drop=True), check_dtype=False)


def test_one_objective_gets_one_row_from_the_optimum(command, saved):
    line = "sweep edm.fsm --target Ra=6 --tolerance current=0.3,pulse=0.1 --no-validate"
    best = fs.optimum(saved, target={"Ra": 6}, tolerance={"current": 0.3, "pulse": 0.1}).picks.iloc[0]
    result = command(f"{line} --json").json
    assert (result["search"], result["picks"][0]["current"]) == ("optimum", best["current"])
    (row,) = [line for line in command(line).out.splitlines() if line.startswith(("  target", "  knee"))]
    (setting,) = result["settings"]
    assert row.split()[:5] == ["target", "Ra", setting["material"], f"{setting['current']:g}", f"{setting['pulse']:g}"]


def test_a_pick_on_a_limit_has_a_safer_one_under_it(command, saved):
    result = command("sweep edm.fsm --maximize MRR --limit Ra<=7 --no-validate --json").json
    (pick,), (safer,) = result["settings"], result["safer"]
    assert 0.5 <= pick["p_limits"] < 0.7
    assert saved.predict_interval(pd.DataFrame([safer]), 0.9)[1][0, 0] <= 7
    out = command("sweep edm.fsm --maximize MRR --limit Ra<=7 --no-validate").out
    chances = [line.split()[-1] for line in out.splitlines() if line.startswith("  max MRR")]
    assert chances == [f"{int(100 * one['p_limits'])}%" for one in (pick, safer)]


def test_a_few_allowed_settings_are_all_tried(command, saved):
    result = command("sweep edm.fsm --minimize Ra --bounds current=5:13:1,pulse=2,4,7 --no-validate --json").json
    assert (result["search"], result["evaluated"]) == ("grid", 54)


def test_limits_alone_are_a_goal(command, saved):
    out = command("sweep edm.fsm --limit MRR>=10,Ra<=5.5 --no-validate").out
    assert all(part in out for part in ("most likely", "No setting was found that meets the limits 95%"))
    assert "margin" not in out


def test_the_best_run_is_the_mean_of_its_repeats_and_named_by_its_row(command, folder):
    (folder / "runs.csv").write_text("x,y\n1,3\n2,9\n2,4\n3,7\n3,8\n4,5\n")
    out = command("sweep runs.csv --inputs x --maximize y --no-validate").out
    header, row = out.split("Best measured runs\n")[1].splitlines()[:2]
    assert (header.split(), row.split()) == (["row", "x", "y", "repeats"], ["5", "3", "7.5", "2"])


def test_the_picks_fit_a_narrow_terminal(command, saved, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")
    out = command(f"sweep edm.fsm {GOALS} --no-validate").out
    table = out.split("Recommended settings\n")[1].split("A new measurement")[0]
    assert max(map(len, table.splitlines())) <= 80


def test_an_infeasible_level_is_reported(command, saved):
    out = command("sweep edm.fsm --minimize Ra --limit MRR>=25 --by material --points 11").out
    assert "Nothing is feasible for material = Copper" in out


def test_awkward_names_stay_text(command, folder):
    names = {"material": "[bold]tool[/x]", "current": "current, A", "Ra": "Ra (µm)", "MRR": "=rate :smile:"}
    table = fs.datasets.edm().rename(columns=names).replace("Graphite", "[red]\x1b[2J")
    table.assign(notes=["n/a", 3, None] * 6).to_csv("odd.csv", sep=";", decimal=",", index=False, encoding="cp1252")
    status, out, err = command(
        "sweep odd.csv --inputs '[bold]tool[/x],current, A,PULSE' --minimize 'Ra (µm)' --maximize '=rate :smile:'"
        " --limit 'ra (µm) <= 8' --bounds 'current, A=5:9' --points 11 --out front.csv --encoding cp1252"
    )
    assert status == 0, err
    assert all(name in out for name in [*names.values(), r"[red]\x1b[2J"])
    assert ",'=rate :smile:," in (folder / "front.csv").read_text(encoding="utf-8")


def test_a_useless_model_is_called_that_above_its_picks(command):
    line = scattered(2, 20, y=np.random.default_rng(1).normal(size=20))
    out = command(f"{line} --minimize y --points 11").out
    assert out.index("predicts y no better than the mean") < out.index("Recommended settings")


def test_logs_are_named_and_scored(command):
    line = scattered(2, 20, life=lambda table: 10 ** (4 * table["x0"] + table["x1"]))
    out = command(f"{line} --maximize life --points 11").out
    assert "Fitted in logs: life" in out
    assert "life, in logs" in out
    assert command(f"{line} --maximize life --points 11 --no-log life --json").json["transforms"] == {"life": None}


def test_many_inputs_are_swept_exactly_where_pruning_makes_that_quick(command, refusal):
    line = scattered(8, 40, y=lambda table: table.sum(axis=1), z=lambda table: table["x0"] - table["x1"])
    line += " --minimize y --maximize z --model surface --set degree=1 --no-validate"
    exact = command(f"{line} --json").json
    assert (exact["search"], exact["pruned"] > 0.9 * 9**8) == ("grid", True)
    outcome = command(f"{line} --generations 5 --json")
    assert (outcome.json["search"], "NSGA-II" in outcome.err) == ("nsga2", True)
    assert "nsga2" in refusal(f"{line} --search grid --no-prune")


def test_no_feasible_setting(command, folder):
    status, out, err = command(f"{PAPER} --limit 'MRR>=500' --out front.csv")
    assert (status, out, "MRR" in err, (folder / "front.csv").exists()) == (3, "", True, False)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sweep edm.csv --minimize Ra", "--inputs is required"),
        ("sweep none.csv --inputs a --minimize Ra", "cannot read none.csv"),
        ("sweep edm.csv --inputs curent --minimize Ra", "'curent', which is not among 'run', 'material'"),
        ("sweep edm.fsm --minimize Ra --model lssvm", "already fitted"),
        (TABLE, "--minimize or --maximize"),
        (f"{TABLE} --minimize Rz", "'Rz'"),
        (f"{TABLE} --minimize Ra --limit 'Ra<<8'", "Ra<<8"),
        (f"{TABLE} --minimize Ra --limit 'Rz<=8'", "Rz"),
        (f"{TABLE} --minimize Ra --define cost", "NAME=VALUE"),
        (f"{TABLE} --minimize Ra --bounds volts=1:2", "'volts'"),
        (f"{TABLE} --minimize Ra --bounds current=5-9", "LOW:HIGH"),
        (f"{TABLE} --minimize Ra --confidence 95", "confidence"),
        (f"{TABLE} --minimize Ra --resolution 5", "resolution"),
        (f"{TABLE} --minimize Ra --confidence 0.9 --model lssvm", "no standard deviation"),
        (f"{TABLE} --minimize Ra --method ml --model surface", "--method is for"),
        (f"{TABLE} --minimize Ra --set colour=red", "'colour'"),
        (f"{TABLE} --minimize Ra --search nsga2 --points 5", "--points is for a grid"),
        (f"{TABLE} --minimize Ra --search optimum --generations 5", "--generations is for --search nsga2"),
        (f"{TABLE} --target Rz=5", "'Rz'"),
        (f"{TABLE} --target Ra=low", "takes a number"),
        (f"{TABLE} --minimize Ra --tolerance current=-1", "tolerance"),
        (f"{TABLE} --minimize Ra --tolerance Ra=1", "--tolerance names 'Ra'"),
        (f"{TABLE} --minimize Ra --points many", "--points"),
        (f"{TABLE} --minimize Ra --out ./edm.csv", "also an input"),
        (f"{TABLE} --minimize Ra --out a.csv --report a.csv", "also --out"),
        (f"{TABLE} --minimize Ra --out none/a.csv", "no folder"),
        (f"{TABLE} --minimize Ra --report .", "a folder"),
    ],
)
def test_bad_arguments_are_refused_before_fitting(refusal, monkeypatch, line, message):
    monkeypatch.setattr(fs.Model, "_fit_training", lambda *_: pytest.fail("a model was fitted"))
    assert message in refusal(line)


def test_an_output_that_another_program_holds_is_refused_before_fitting(refusal, folder, monkeypatch):
    def open_unless_held(path, mode="r", *more, **keywords):
        if path.name == "front.xlsx" and mode != "rb":
            raise PermissionError(13, "in use")
        return really_open(path, mode, *more, **keywords)

    (folder / "front.xlsx").write_text("open in a spreadsheet")
    really_open = Path.open
    monkeypatch.setattr(Path, "open", open_unless_held)
    monkeypatch.setattr(fs.Model, "_fit_training", lambda *_: pytest.fail("a model was fitted"))
    assert "may not be written: in use" in refusal(f"{PAPER} --out front.xlsx")


def test_a_link_to_the_input_is_not_overwritten(refusal, folder):
    (folder / "link.csv").hardlink_to("edm.csv")
    assert "also an input" in refusal(f"{PAPER} --out link.csv")


def test_a_faulty_cell_is_named_by_its_row_in_the_file(refusal, folder):
    table = fs.datasets.edm().astype({"Ra": object})
    table.loc[3, "Ra"] = "rough"
    (folder / "edm.csv").write_text("Title\n\n" + table.to_csv(index=False))
    assert "edm.csv: column 'Ra', row 7: 'rough'" in refusal(PAPER)


def test_a_report(command, folder):
    assert command(f"{PAPER} --report report.html").status == 0
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("Graphite", "chance of meeting the limits", "Runs to make next"))


def test_a_dask_cluster_gives_the_local_front(command, saved):
    from distributed import LocalCluster

    line = f"sweep edm.fsm {GOALS} --no-validate --json"
    loopback = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, processes=False, **loopback) as cluster:
        remote = command(f"{line} --scheduler {cluster.scheduler_address}").json
        assert cluster.workers[0].state.executed_count > 0
    assert remote == command(line).json
