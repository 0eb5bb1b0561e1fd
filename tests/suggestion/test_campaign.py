import math
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import fastsurrogate as fs

SQUARE = {"a": (0, 1), "b": (0, 1)}


def bowl(a, b):
    return {"y": (a - 0.3) ** 2 + 2 * (b - 0.6) ** 2 - 1}


def test_it_finds_the_optimum_over_ranges_steps_and_levels():
    def simulator(a, teeth, tool):
        assert type(teeth) is int
        return {"y": (a - 0.3) ** 2 + (teeth - 7) ** 2 / 20 + {"A": 1, "B": 0, "C": 2}[tool], "folder": f"run {a}"}

    table = fs.campaign(simulator, {"a": (0, 1), "teeth": (3, 12, 1), "tool": ["A", "B", "C"]}, 28, minimize="y")
    assert list(table) == ["a", "teeth", "tool", "y", "folder", "failed", "note"]
    assert len(table) == 28
    assert not table["failed"].any()
    assert table["y"].min() < 1e-3


def test_runs_that_raise_or_give_nan_are_recorded_and_avoided(tmp_path):
    def simulator(a, b):
        if a > 0.7:
            raise RuntimeError("the mesh\nbroke")
        return {"y": math.nan if b > 0.8 else a + b}

    with pytest.warns(fs.SurrogateWarning, match="of the 36 runs failed"):
        table = fs.campaign(simulator, SQUARE, 36, start=10, path=tmp_path / "runs.csv", maximize="y")
    assert table["failed"].equals((table["a"] > 0.7) | (table["b"] > 0.8))
    assert set(table["note"][table["failed"]]) == {"RuntimeError: the mesh broke", "no finite value of 'y'"}
    assert table["failed"][10:].mean() < 0.6
    assert table["y"].max() > 1.45
    assert table.equals(fs.campaign(simulator, SQUARE, 36, path=tmp_path / "runs.csv", maximize="y"))
    for runs in (table, fs.read_table(tmp_path / "runs.csv")):
        training = fs.GaussianProcess().fit(runs[["a", "b"]], runs[["y"]])._training
        assert training.failed.tolist() == table.index[table["failed"]].tolist()


def test_it_goes_on_when_every_run_fails():
    table = fs.campaign(lambda a, b: math.nan, SQUARE, 9, minimize="y")
    assert table["failed"].tolist() == [True] * 9
    assert not table.duplicated(["a", "b"]).any()


def test_a_batch_runs_at_once_and_gives_the_same_table_as_in_turn():
    barrier = threading.Barrier(3, timeout=20)

    def together(a, b):
        barrier.wait()
        return bowl(a, b)

    with ThreadPoolExecutor(3) as executor:
        table = fs.campaign(together, SQUARE, 12, batch=3, executor=executor, minimize="y")
    assert table.equals(fs.campaign(bowl, SQUARE, 12, batch=3, minimize="y"))


def test_first_runs_keep_to_limits_and_mixtures():
    goals = {"mixture": {("a", "b", "c"): 1}, "define": {"cost": "2 * a + b"}, "limits": ["cost <= 0.8", "y <= 5"]}
    table = fs.campaign(lambda a, b, c: bowl(a, b), dict.fromkeys("abc", (0, 1)), 10, minimize="y", **goals)
    assert table[["a", "b", "c"]].sum(axis=1).to_numpy() == pytest.approx(1)
    assert (2 * table["a"] + table["b"] <= 0.8 + 1e-9).all()


def test_start_is_run_only_where_it_has_no_readings(tmp_path):
    start, calls = pd.DataFrame({"a": [0.1, 0.9, 0.5], "b": [0.2, 0.4, 0.9], "y": [-0.64, -0.56, math.nan]}), []
    for _ in range(2):
        table = fs.campaign(
            lambda a, b: calls.append(a) or bowl(a, b), SQUARE, 5, start=start, path=tmp_path / "runs.csv", minimize="y"
        )
        assert table["a"].tolist() == [0.1, 0.9, *calls]
    assert calls[0] == 0.5


def test_it_stops_when_every_setting_has_been_run():
    table = fs.campaign(lambda a: {"y": a * a}, {"a": [1, 2, 3, 4, 5]}, 20, minimize="y")
    assert sorted(table["a"]) == [1, 2, 3, 4, 5]
    assert [notice.code for notice in table.attrs["notices"]] == ["nothing-left"]


def test_a_resumed_campaign_goes_on_as_it_would_have(tmp_path):
    bounds, path, calls = SQUARE | {"tool": ["007", "=B", "é"]}, tmp_path / "runs.csv", []

    def simulator(a, b, tool):
        calls.append(a)
        if len(calls) in (3, 11):
            raise KeyboardInterrupt
        return {"y": bowl(a, b)["y"] + len(tool), "job": "01"}

    for finished in (2, 9):
        with pytest.raises(KeyboardInterrupt) as caught:
            fs.campaign(simulator, bounds, 16, path=path, minimize="y")
        assert len(caught.value.runs) == len(pd.read_csv(path)) == finished
    with path.open("a") as file:
        file.write("0.25,0.1")
    resumed = fs.campaign(simulator, bounds, 16, path=path, minimize="y")
    assert len(calls) == 18
    assert len(pd.read_csv(path)) == 16
    assert resumed.equals(fs.campaign(simulator, bounds, 16, minimize="y"))


STOPPED = """
import os, sys, time
from concurrent.futures import ThreadPoolExecutor
import fastsurrogate as fs

calls = []

def simulator(a, b):
    calls.append(a)
    if len(calls) == 5:
        os.kill(os.getpid(), int(sys.argv[2]))
        time.sleep(0.3)
    print(repr(a), flush=True)
    return {"y": a + b}

with ThreadPoolExecutor(1) as executor:
    fs.campaign(simulator, {"a": (0, 1), "b": (0, 1)}, 30, batch=3, executor=executor, path=sys.argv[1], minimize="y")
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(("name", "finished"), [("SIGKILL", 4), ("SIGINT", 5)])
def test_no_finished_run_is_lost_when_the_process_is_stopped(tmp_path, name, finished):
    path, stop = tmp_path / "runs.csv", getattr(signal, name)
    ended = subprocess.run([sys.executable, "-c", STOPPED, path, str(stop.value)], capture_output=True, text=True)
    assert ended.returncode == -stop
    saved = pd.read_csv(path)["a"].tolist()
    assert saved == [float(line) for line in ended.stdout.split()]
    assert len(saved) == finished
    assert fs.campaign(bowl, SQUARE, 8, path=path, minimize="y")["a"].tolist()[:finished] == saved


def test_mistakes_are_named_before_runs_are_spent(tmp_path):
    other, calls = tmp_path / "other.csv", []
    other.write_text("T,yield\n1,2\n")
    with pytest.raises(ValueError, match="not this campaign's"):
        fs.campaign(bowl, SQUARE, 5, path=other, minimize="y")
    assert other.read_text() == "T,yield\n1,2\n"
    with pytest.raises(TypeError, match="must take the inputs 'a', 'b'"):
        fs.campaign(lambda x: x, SQUARE, 5, minimize="y")
    with pytest.raises(TypeError, match="must return a mapping"):
        fs.campaign(lambda a, b: a + b, SQUARE, 5, minimize="y")
    with pytest.raises(ValueError, match="minimize names 'z'"):
        fs.campaign(lambda a, b: calls.append(a) or bowl(a, b), SQUARE, 9, minimize="z")
    assert len(calls) == 1


def test_a_run_that_kills_its_worker_is_recorded_as_failed_before_the_campaign_ends():
    class Dying(Executor):
        def submit(self, function, *arguments):
            (future := Future()).set_exception(BrokenExecutor("the worker died"))
            return future

    with pytest.raises(BrokenExecutor) as caught:
        fs.campaign(bowl, SQUARE, 8, executor=Dying(), minimize="y")
    assert caught.value.runs[["failed", "note"]].to_numpy().tolist() == [[True, "BrokenExecutor: the worker died"]]


@pytest.mark.parametrize("form", [str, Decimal, np.atleast_1d, lambda y: pd.Series([y])])
def test_a_number_may_come_in_any_form(form):
    table = fs.campaign(lambda a, b: {"y": form(bowl(a, b)["y"])}, SQUARE, 5, minimize="y")
    assert table.equals(fs.campaign(bowl, SQUARE, 5, minimize="y"))


@pytest.mark.parametrize("odd", [1e300, "diverged", [1.0, 2.0]])
def test_a_value_that_no_model_can_take_fails_its_run_and_is_named(odd):
    table = fs.campaign(lambda a, b: {"y": odd if a > 0.7 else a + b}, SQUARE, 9, minimize="y")
    assert table["failed"].equals(table["a"] > 0.7)
    assert set(table["note"][table["failed"]]) == {f"'y' is {odd!r}, which is not a usable number"}


def test_responses_named_like_the_tables_own_columns_are_kept():
    table = fs.campaign(lambda a, b: bowl(a, b) | {"failed": a > 0.5, "note": "coarse"}, SQUARE, 3, minimize="y")
    assert table["failed_"].equals(table["a"] > 0.5)
    assert set(table["note_"]) == {"coarse"}


def test_unread_rows_of_a_sheet_are_run_and_keep_their_other_cells(tmp_path):
    (path := tmp_path / "sheet.csv").write_text("n,b,y,job\n1.0,0.5,,007\n2.0,0.5,9,008\n3.0,0.25,,009\n")
    sheet = pd.read_csv(path, dtype={"job": str})
    for given in ({"start": sheet}, {"path": path}):
        table = fs.campaign(lambda n, b: {"y": len(range(n))}, {"n": (1, 9, 1), "b": (0, 1)}, 3, minimize="y", **given)
        assert dict(zip(table["job"], table["y"], strict=True)) == {"007": 1, "008": 9, "009": 3}


def test_readings_beside_a_word_in_start_are_not_run_again():
    start = pd.DataFrame({"a": [0.1, 0.9, 0.5], "b": 0.2, "y": ["7", "8.5", "failed"], "failed": [False, False, True]})
    assert fs.campaign(bowl, SQUARE, 4, start=start, minimize="y")["y"][:2].tolist() == [7, 8.5]


def test_with_no_goals_other_columns_of_start_are_not_asked_of_the_simulator():
    table = fs.campaign(bowl, SQUARE, 6, start=pd.DataFrame({"a": [0.1, 0.9], "b": 0.2, "y": [1, 2], "job": [7, 8]}))
    assert not table["failed"].any()


def test_failed_settings_are_not_run_again():
    table = fs.campaign(lambda a, b: None, {"a": [1, 2], "b": ["A", "B"]}, 9, batch=3, minimize="y")
    assert len(table) == len(table.drop_duplicates(["a", "b"])) == 4


def test_a_masked_value_is_no_reading():
    assert fs.campaign(lambda a, b: {"y": np.ma.masked}, SQUARE, 2, minimize="y")["failed"].all()


def test_runs_from_before_a_response_was_recorded_are_not_avoided_as_failures(tmp_path):
    fs.campaign(bowl, SQUARE, 14, path=tmp_path / "runs.csv", minimize="y")
    table = fs.campaign(lambda a, b: {"z": bowl(a, b)["y"]}, SQUARE, 28, path=tmp_path / "runs.csv", minimize="z")
    assert table["z"].min() < -1 + 1e-4
