import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from fastsurrogate.cli.commands import predicting

import fastsurrogate as fs
from fastsurrogate.io.sources import parsing

FIT = "fit edm.csv --inputs material,current,pulse"
COMPARE = "--inputs texture,speed,feed,depth --responses Rz --models lssvm,surface --json"


@pytest.mark.parametrize(
    ("options", "model"),
    [
        ("--set kernel=matern52", lambda: fs.GaussianProcess(kernel="matern52")),
        ("--model lssvm --log Ra", lambda: fs.LSSVM(transform="log")),
        ("--model surface --categorical pulse", lambda: fs.ResponseSurface(categorical=["pulse"])),
        ("--model mggp --set generations=3 --folds 2", lambda: fs.MGGP(generations=3)),
    ],
)
def test_fit_then_predict_equals_the_library(command, edm, options, model):
    X, Y = edm
    status, out, err = command(f"{FIT} --responses Ra {options} --out model.fsm")
    assert (status, "RMSE" in out) == (0, True), err
    predicted = pd.read_csv(io.StringIO(command("predict model.fsm edm.csv").out))
    assert predicted["Ra"].to_numpy() == pytest.approx(model().fit(X, Y["Ra"]).predict(X))
    assert predicted["Ra_given"].equals(Y["Ra"])


def test_groups_are_kept_together(command, edm):
    X, Y = edm
    result = command(f"{FIT} --responses Ra --model surface --groups pulse --json").json
    expected = fs.cross_validate(fs.ResponseSurface(), X, Y["Ra"], groups=X["pulse"]).metrics.loc["Ra", "rmse"]
    assert result["validation"]["metrics"]["Ra"]["rmse"] == pytest.approx(expected)


def test_two_runs_fit_and_no_accuracy_is_claimed(command, folder):
    (folder / "two.csv").write_text("x,y\n1,2\n2,5\n")
    status, out, _ = command("fit two.csv --inputs x --responses y")
    assert status == 0
    assert "not validated" in out or "no better than the mean" in out


def test_a_file_is_predicted_in_pieces(command, saved, monkeypatch):
    monkeypatch.setattr(parsing, "BLOCK_CHARACTERS", 300)
    points = fs.Grid.over(saved, 7).table()
    points.rename(columns=str.upper).iloc[:, ::-1].to_csv("points.csv", index=False)
    assert command("predict edm.fsm points.csv --interval 0.9 --out out.csv").status == 0
    written, (mean, std) = fs.read_table("out.csv"), saved.predict(points, return_std=True)
    np.testing.assert_allclose(written[["Ra", "MRR", "OC"]], mean)
    np.testing.assert_allclose(written["MRR_std"], std[:, 1])
    np.testing.assert_allclose(written["OC_upper"], saved.predict_interval(points, 0.9)[1][:, 2])
    printed = pd.DataFrame(command("predict edm.fsm points.csv --interval 0.9 --json").json)
    pd.testing.assert_frame_equal(printed, written, rtol=1e-14)


def test_a_grid_is_predicted_in_pieces(command, saved, monkeypatch):
    monkeypatch.setattr(predicting, "GRID_PIECE", 10)
    out = command("predict edm.fsm --points 6 --bounds material=graphite --no-std").out
    written, grid = pd.read_csv(io.StringIO(out)), fs.Grid.over(saved, 6, {"material": "Graphite"})
    assert written.columns.tolist() == [*saved.inputs_, *saved.responses_, "extrapolation"]
    np.testing.assert_allclose(written[saved.responses_], saved.predict_grid(grid).reshape(-1, 3))


def test_no_points_give_only_a_header(command, saved, folder):
    (folder / "points.csv").write_text("material,current,pulse\n")
    assert command("predict edm.fsm points.csv --no-std").out == "material,current,pulse,Ra,MRR,OC,extrapolation\n"
    assert command("predict edm.fsm points.csv --json").json == []


@pytest.mark.parametrize(("row", "message"), [("Brass,5,2", "'material', row 102: 'Brass'"), ("Copper,,2", "row 102")])
def test_a_late_fault_is_located_and_the_old_output_kept(refusal, saved, folder, monkeypatch, row, message):
    monkeypatch.setattr(parsing, "BLOCK_CHARACTERS", 300)
    (folder / "points.csv").write_text("material,current,pulse\n" + "Copper,5,2\n" * 100 + row)
    (folder / "out.csv").write_text("old")
    assert message in refusal("predict edm.fsm points.csv --out out.csv")
    assert (folder / "out.csv").read_text() == "old"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict edm.fsm", "either a file"),
        ("predict edm.fsm edm.csv --points 5", "either a file"),
        ("predict edm.fsm turning.csv", "'material'"),
        ("predict edm.csv edm.csv", "edm.csv"),
        ("predict none.fsm edm.csv", "none.fsm"),
        ("predict edm.fsm edm.csv --out edm.fsm", "also an input"),
        ("predict edm.fsm edm.csv --interval 95", "--interval"),
        ("predict edm.fsm --points 700000 --out grid.csv", "GB are free"),
        ("predict edm.fsm --points 1000 --out grid.xlsx", "a sheet holds"),
        ("predict edm.fsm edm.csv --out grid.ods", ".xlsx or .csv"),
        (f"{FIT} --responses Ra --out model.xlsx", "not a workbook"),
        ("export edm.fsm --language excel", "--out NAME.xlsx"),
        ("export edm.fsm --out model.txt", "--language"),
        ("export edm.fsm --language cobol", "cobol"),
        ("export edm.fsm --language c --response Rz", "'Rz'"),
        (f"{FIT} --responses Ra,Ra", "twice"),
        (f"{FIT} --responses pulse", "both an input and a response"),
        (f"{FIT} --responses Ra --sheet Runs", "only a workbook"),
        ("fit edm.csv --responses Ra", "--inputs"),
    ],
)
def test_bad_input_is_named(refusal, saved, line, message):
    assert message in refusal(line)


def test_export(command, saved, folder):
    assert command("export edm.fsm --language c").out == saved.export("c")
    assert command("export edm.fsm --response OC --out overcut.py").out == ""
    assert (folder / "overcut.py").read_text(encoding="utf-8") == saved.export("python", "OC")
    assert command("export edm.fsm --language c --std --gradient").out == saved.export("c", std=True, gradient=True)
    assert command("export edm.fsm --language excel --out model.xlsx").status == 0
    assert zipfile.is_zipfile("model.xlsx")


def test_augmenting_leaks_only_on_request(command):
    fs.write_table(fs.augment(fs.datasets.turning()), "more.csv")
    for source in ("turning.csv --augment 2", "turning.csv --augment 2 --groups run", "more.csv"):
        assert max(row["r2"] for row in command(f"compare {source} {COMPARE}").json) < 0.5
    leaky = command(f"compare more.csv {COMPARE} --groups rows")
    assert max(row["r2"] for row in leaky.json) > 0.8
    assert "flatters" in leaky.err


def test_compare_names_logs_and_useless_models(command):
    out = command("compare turning.csv --inputs texture,speed --responses Rz --models surface --log Rz").out
    assert all(part in out for part in ("Rz, fitted in logs", "R² in logs", "No model predicts Rz better"))


def test_compare_prints_the_best_model_first(command):
    out = command("compare edm.csv --inputs material,current,pulse --responses Ra --models surface,gp --out s.csv").out
    ranked = fs.read_table("s.csv").sort_values("rmse")["model"]
    assert [line.split()[0] for line in out.splitlines()[2:4]] == ranked.tolist()


def test_a_files_own_cells_come_back_as_typed(command, saved, folder):
    lines = ["id,lot,note,material,current,pulse", "007,1.10,US,Copper,5.0,2", "0012,1.1,us,copper,9,2"]
    (folder / "points.csv").write_text("\n".join(lines))
    _, out, err = command("predict edm.fsm points.csv")
    written = out.splitlines()
    assert "Warning" not in err
    assert [line[: len(own) + 1] for line, own in zip(written, lines, strict=True)] == [f"{own}," for own in lines]
    row = command("predict edm.fsm points.csv --json").json[0]
    assert (row["id"], row["lot"], row["current"]) == ("007", "1.10", 5)
    assert command("predict edm.fsm edm.csv --json").json[0]["run"] == 1


def test_a_setting_outside_the_runs_is_flagged(command, saved, folder):
    (folder / "points.csv").write_text("material,current,pulse\nCopper,9,5\nCopper,90,5\n")
    outcome = command("predict edm.fsm points.csv --json")
    assert [row["extrapolation"] > 1 for row in outcome.json] == [False, True]
    assert outcome.err.count("Warning:") == 1
    assert "Warning" not in command("predict edm.fsm edm.csv").err


@pytest.mark.parametrize("line", ["predict edm.fsm edm.csv", "sweep edm.fsm --minimize Ra,OC --points 5 --no-validate"])
def test_a_workbook_holds_what_the_text_file_does(command, saved, line):
    assert (command(f"{line} --out out.xlsx").status, command(f"{line} --out out.csv").status) == (0, 0)
    pd.testing.assert_frame_equal(fs.read_table("out.xlsx"), fs.read_table("out.csv"), check_dtype=False)


def test_a_surface_shows_its_terms(command, edm):
    line = f"{FIT} --responses Ra --model surface --no-validate"
    terms = fs.ResponseSurface().fit(edm[0], edm[1]["Ra"]).terms_.loc["Ra"]
    assert {one["term"]: one["p"] for one in command(f"{line} --json").json["terms"]} == pytest.approx(dict(terms["p"]))
    assert "current*pulse" in command(line).out


def test_a_level_that_looks_like_another_number_keeps_its_spelling(command, folder):
    (folder / "runs.csv").write_text("lot,y\n1.1,1\n1.1,1.2\n1.10,10\n1.10,10.2\n")
    (folder / "points.csv").write_text("Lot\n1.10\n")
    assert command("fit runs.csv --inputs lot --categorical lot --responses y --model surface --out m.fsm").status == 0
    assert command("predict m.fsm points.csv --json").json[0]["y"] == pytest.approx(10.1, abs=0.01)
