import io

import pandas as pd
import pytest

import fastsurrogate as fs

TAGUCHI = "--inputs texture,speed,feed,depth --responses Rz1,Rz2,Rz3"


def test_a_run_sheet(command):
    line = """design --factor 'tool, kind="Steel, hard",=Brass' --factor current=5,9.5,13 --randomize --seed 3"""
    factors = {"tool, kind": ["Steel, hard", "=Brass"], "current": [5, 9.5, 13]}
    expected = fs.taguchi.design(factors, randomize=True, random_state=3)
    assert command(f"{line} --out plan.csv").out == ""
    assert fs.read_table("plan.csv").drop(columns="run").equals(expected)
    assert pd.read_csv(io.StringIO(command(line).out))["run"].tolist() == list(range(1, len(expected) + 1))
    assert command(f"{line} --json").json["array"] == expected.attrs["array"]


def test_labels_keep_their_leading_zeros(command):
    runs = command("design --factor lot=007,010 --factor feed=0,0.10 --json").json["runs"]
    assert ({run["lot"] for run in runs}, {run["feed"] for run in runs}) == ({"007", "010"}, {0, 0.1})


def test_the_papers_ratios_from_a_workbook(command):
    with pd.ExcelWriter("runs.xlsx") as book:
        fs.datasets.edm().to_excel(book, sheet_name="EDM")
        fs.datasets.turning().to_excel(book, sheet_name="Turning", startrow=2)
    result = command(f"taguchi runs.xlsx --sheet Turning {TAGUCHI} --json").json
    assert list(result["signal_to_noise"]["feed"].values()) == pytest.approx([-14.256, -16.813, -18.472], abs=1e-3)
    assert (result["rank"]["feed"], result["best"]["texture"]) == (1, "Groove")


def test_what_people_read(command):
    out = command(f"taguchi turning.csv {TAGUCHI} --goal smaller").out
    assert all(part in out for part in ("-14.26", "Residual", "texture = Groove, speed = 75"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("design --factor current", "NAME=VALUE"),
        ("design --factor a=1,2 --factor a=3,4", "twice"),
        ("design --factor a=1,2,3 --array L4", "L9"),
        (f"taguchi turning.csv {TAGUCHI} --goal best", "--goal"),
    ],
)
def test_bad_input_is_named(refusal, line, message):
    assert message in refusal(line)


@pytest.mark.parametrize(
    "content",
    [
        "run,a,y\n1,1,\n2,2,5.5\n",
        "run,a,\n1,1,7\n2,2,\n",
        "run,a,y\n1,1,failed\n2,2,\n",
        "Dear all,\nthe plan is off.\n",
    ],
)
def test_a_file_with_results_is_not_replaced(refusal, folder, content):
    (folder / "plan.csv").write_text(content)
    assert "would be lost" in refusal("design --factor a=1,2 --out plan.csv")
    assert (folder / "plan.csv").read_text() == content


def test_an_untouched_sheet_is_replaced(command):
    for levels in ("1,2", "3,4"):
        assert command(f"design --factor a={levels} --factor b=1,2 --responses y --out plan.csv").status == 0
    assert set(fs.read_table("plan.csv")["a"]) == {3, 4}


def test_every_option_reaches_the_library(command):
    factors = {"a": (0, 100), "b": (0, 100, 5), "c": (0, 60), "tool": ["A", "B"]}
    expected = fs.design(factors, 12, limits=["a >= 10"], mixture={("a", "b", "c"): 100}, random_state=2)
    typed = "--factor a=0:100 --factor b=0:100:5 --factor c=0:60 --factor tool=A,B"
    runs = command(f"design {typed} --runs 12 --limit A>=10 --mixture a,b,c=100 --seed 2 --json").json["runs"]
    assert pd.DataFrame(runs).drop(columns="run").to_dict("list") == expected.to_dict("list")


def test_runs_are_added_to_the_end_of_existing_ones(command, folder):
    (folder / "runs.csv").write_text(before := "run;a;y\n1;0,0;1,50\n2;1,0;2,50\n")
    assert command("design --factor a=0:1 --runs 2 --existing runs.csv --out runs.csv").status == 0
    assert (folder / "runs.csv").read_text().startswith(f"{before}3;0,5;\n")
