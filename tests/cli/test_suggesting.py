import pandas as pd
import pytest

import fastsurrogate as fs

SUGGEST = "suggest edm.csv --inputs material,current,pulse --maximize MRR --limit Ra<=7"


def fill_in(path):
    table = fs.read_table(path)
    readings = (10 - (table["a"] - 6) ** 2 - (table["b"] - 3) ** 2).round(3)
    fs.write_table(table.assign(y=table["y"].fillna(readings)), path)


@pytest.mark.parametrize("name", ["runs.csv", "runs.xlsx"])
def test_the_loop_works_on_one_growing_file(command, refusal, name):
    design = f"design --factor a=0:10 --factor b=0:10 --runs 9 --responses y --out {name}"
    assert command(design).status == 0
    fill_in(name)
    first = fs.read_table(name)
    assert "results in the column 'y'" in refusal(design)
    for _ in range(2):  # The second time, the first two are under way.
        assert command(f"suggest {name} --inputs a,b --maximize y --count 2 --out {name}").status == 0
    grown = fs.read_table(name)
    pd.testing.assert_frame_equal(grown[:9], first, check_dtype=False)
    assert (grown["run"].tolist(), grown["y"][9:].isna().all()) == (list(range(1, 14)), True)
    assert not grown[9:].duplicated(["a", "b"]).any()
    fill_in(name)
    (best,) = command(f"sweep {name} --inputs a,b --maximize y --no-validate --json").json["settings"]
    assert (best["a"], best["b"]) == pytest.approx((6, 3), abs=0.3)


def test_a_sheet_keeps_predictions_apart_from_readings_and_is_not_replaced_once_filled_in(command, refusal):
    out = command(f"{SUGGEST} --count 2 --out next.csv").out
    assert all(part in out for part in ("Runs to make next", "p_limits", "why"))
    sheet = fs.read_table("next.csv")
    assert (sheet["run"].tolist(), sheet["Ra"].isna().all(), sheet["Ra_predicted"].notna().all()) == (
        [19, 20],
        True,
        True,
    )
    assert command(f"{SUGGEST} --out next.csv").status == 0
    fs.write_table(sheet.assign(Ra=[5.1, None]), "next.csv")
    assert "results in the column 'Ra'" in refusal(f"{SUGGEST} --out next.csv")


def test_candidates_are_named_by_their_rows(command, folder):
    (folder / "pool.csv").write_text("material,current,pulse\nCopper,5.5,2\nGraphite,8.4,3.9\nBrass,5,2\n")
    runs = command(f"{SUGGEST} --candidates pool.csv --count 3 --json").json["next_runs"]
    assert {run["row"]: run["material"] for run in runs} == {2: "Copper", 3: "Graphite", 4: "Brass"}


def test_a_failed_run_is_told_from_one_under_way(command, folder, monkeypatch):
    (folder / "runs.csv").write_text("x,y\n1,2\n2,3\n3,failed\n4,pending\n5,4\n")
    models, suggest = [], fs.suggest
    monkeypatch.setattr(fs, "suggest", lambda model, *n, **more: models.append(model) or suggest(model, *n, **more))
    assert command("suggest runs.csv --inputs x --responses y").status == 0
    assert list(models[0]._training.failed) == [2]


def test_a_model_file_is_never_added_to(refusal, saved):
    assert "also the model" in refusal("suggest edm.fsm --minimize Ra --out edm.fsm")


def test_the_users_own_names_come_first(command):
    fs.write_table(fs.datasets.edm().rename(columns={"current": "reason", "pulse": "p_limits"}), "runs.csv")
    line = "suggest runs.csv --inputs reason,p_limits --maximize MRR --limit Ra<=7 --out next.csv"
    assert command(line).status == 0
    header = command(line).out.split("Runs to make next\n")[1].splitlines()[0]
    assert header.split() == ["next", "reason", "p_limits", "Ra", "MRR", "p_limits_", "why"]


@pytest.mark.parametrize(("name", "key"), [("suggest", "next_runs"), ("sweep", "picks")])
def test_a_stated_total_is_kept(command, folder, name, key):
    (folder / "runs.csv").write_text("a,b,c,y\n10,20,60,1\n50,30,30,4\n20,70,15,3\n30,10,50,2\n60,20,10,5\n")
    best = command(f"{name} runs.csv --inputs a,b,c --maximize y --mixture a,b,c=100 --json").json[key][0]
    assert best["a"] + best["b"] + best["c"] == pytest.approx(100)


@pytest.mark.parametrize("name", ["suggest", "sweep"])
@pytest.mark.parametrize(
    ("values", "more", "asks"),
    [
        ([1, 2, 4, 6], "", True),
        ([1, 2, 4, 6], "--bounds x=1:6", False),
        ([2, 3, 4], "", False),
        ([2, 4, 6, 8], "", False),
        ([-1, 0, 2, 4], "", False),
        ([1, 2, 4, 60], "", False),
        ([1, 2, 4, 5.5], "", False),
    ],
)
def test_a_fraction_of_what_may_be_a_count_is_questioned(command, folder, name, values, more, asks):
    (folder / "runs.csv").write_text("x,y\n" + "".join(f"{x},{10 + x}\n" for x in values))
    assert ('--bounds "x=' in command(f"{name} runs.csv --inputs x --target y=13.5 {more}").err) == asks
