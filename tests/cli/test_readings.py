"""Tables with gaps, bounds, outcomes and slips, as the commands show them."""

import html

import numpy as np
import pandas as pd
import pytest

FIT = "fit runs.csv --inputs a,b --responses y --folds 4"


@pytest.fixture
def write(folder):
    """Twenty runs of a plane, under a title so that the file's rows start at 4, with some readings replaced."""

    def write_runs(changes=None, **columns):
        random = np.random.default_rng(0)
        table = pd.DataFrame(random.uniform(1, 2, (20, 2)).round(3), columns=["a", "b"])
        table["y"] = (20 * table["a"] + 10 * table["b"] + random.normal(0, 0.2, 20)).round(2)
        table = table.assign(**columns).astype({"y": object})
        for row, cell in (changes or {}).items():
            table.loc[row - 4, "y"] = cell
        (folder / "runs.csv").write_text("Trials\n\n" + table.to_csv(index=False))
        return table

    return write_runs


def test_missing_readings_are_named_by_their_rows_in_every_medium(command, refusal, write, folder):
    write({7: "n/a", 12: "dropped it"})
    assert "runs.csv: column 'y', row 12: 'dropped it'" in refusal(FIT)
    outcome = command(f"{FIT} --missing 'dropped it' --json --report page.html")
    assert (outcome.json["missing"], outcome.json["validation"]["counts"]) == ({"y": [7, 12]}, {"y": 18})
    texts = [notice["text"] for notice in outcome.json["notices"]]
    assert any("rows 7, 12" in text for text in texts)
    page = html_text(folder / "page.html")
    assert all(text in outcome.err and text in page for text in texts)


def html_text(path):

    return html.unescape(path.read_text(encoding="utf-8"))


def test_a_slip_is_discounted_unless_it_is_kept(command, write, folder):
    write({9: 473.0})
    out = command(f"{FIT} --report page.html").out
    assert html_text(folder / "page.html").count("Discounted readings") == 1
    assert "y, without the discounted" in out
    assert out.split("Discounted readings")[1].splitlines()[2].split()[:3] == ["9", "y", "473"]
    assert [one["row"] for one in command(f"{FIT} --no-validate --json").json["outliers"]] == [9]
    assert command(f"{FIT} --no-validate --keep-outliers --json").json["outliers"] == []


def test_bounds_and_outcomes(command, write):
    write({5: ">30"}, ok=lambda table: np.where(table["a"] > 1.5, "pass", "fail"))
    line = "sweep runs.csv --inputs a,b --maximize ok --responses y --folds 4"
    result = command(f"{line} --json").json
    assert (result["censored"], result["pass_fail"]) == ({"y": [5]}, {"ok": "pass"})
    assert 0.5 < result["picks"][0]["ok"] < 1
    assert "called right" in command(line).out


def test_ranges_and_logs_reach_the_model(command, refusal, write):
    write()
    result = command(f"{FIT} --range y=0:70 --log a --no-log b --no-validate --json").json
    assert (result["ranges"], result["log_inputs"]) == ({"y": [0, 70]}, ["a"])
    assert command(f"{FIT} --range Y=10: --no-validate --json").json["ranges"] == {"y": [10, None]}
    assert "Fitted in square roots: y" in command(f"{FIT} --set transform=sqrt --no-validate").out
    assert "LOW:HIGH" in refusal(f"{FIT} --range y=0-70")


def test_levels_and_encodings_can_be_settled(command, write, folder):
    table = write(材料=["Co", "CO", "1.1", "1.10"] * 5)
    table.to_csv(folder / "runs.csv", index=False, encoding="gbk")
    line = "fit runs.csv --inputs a,材料 --responses y --encoding gbk --model surface --no-validate --json"
    assert len(command(f"{line} --categorical 材料").json["levels"]["材料"]) == 3
    assert len(command(f"{line} --categorical 材料 --no-merge-levels").json["levels"]["材料"]) == 4


def test_only_columns_in_use_get_notices(command, refusal, folder):
    (folder / "runs.csv").write_text("x,y,z,by\n1,2,1 A,Ann\n2,3,3 A,ann\n3,5,4 A,Ann\n4,6,7 A,Bo\n")
    for response, codes in {"y": set(), "z": {"units-in-cells"}}.items():
        notices = command(f"sweep runs.csv --inputs x --maximize {response} --json").json["notices"]
        assert {notice["code"] for notice in notices} & {"units-in-cells", "merged-levels"} == codes
    assert "'x', 'y', 'z', 'by'" in refusal("sweep runs.csv --maximize y")
