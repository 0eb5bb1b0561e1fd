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
