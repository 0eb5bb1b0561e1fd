"""Whole processes, from start to exit, and CSV files in and out."""

import json
import os
import shlex
import subprocess
import sys
import time
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastsurrogate as fs

EDM = str(files("fastsurrogate.datasets") / "edm.csv")
GOALS = "--inputs material,current,pulse --minimize Ra,OC --maximize MRR --limit Ra<=8 --limit OC<=0.12"
SWEEP = ["-m", "fastsurrogate", "sweep", EDM, *shlex.split(GOALS)]
ROWS = 1_000_000


def python(*arguments, **environment):
    # Start-up is timed as users meet it, with .pyc files.
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=inherited | environment, capture_output=True, check=True)


def seconds(*arguments, rounds=5, **environment):
    def once():
        start = time.perf_counter()
        python(*arguments, **environment)
        return time.perf_counter() - start

    return min(once() for _ in range(rounds))


def same_bests(ours, theirs):
    """The two fit different Gaussian processes, so their optima agree only roughly."""
    picks = {pick["pick"].split()[-1]: pick for pick in json.loads(ours.stdout)["picks"]}
    return all(picks[name][name] == pytest.approx(best, rel=0.1) for name, best in json.loads(theirs.stdout).items())


def test_sweep_beside_a_script(race):
    script = {"scikit-learn script, no validation": lambda: python(Path(__file__).with_name("edm_script.py"), EDM)}
    race("Command line, EDM sweep", "2 million points", lambda: python(*SWEEP, "--json"), script, same_bests)


def test_warm_sweep(figure):
    python(*SWEEP)
    figure("Command line, EDM sweep", "warm", lambda: seconds(*SWEEP), "s", at_most=1.0)


@pytest.mark.parametrize(
    "line",
    [
        "design --factor a=0:1 --factor b=0:1 --factor c=0:1 --factor tool=A,B --runs 20",
        "suggest EDM --inputs material,current,pulse --maximize MRR --limit Ra<=7 --count 4",
        "sweep EDM --inputs material,current,pulse --target Ra=6 --limit MRR>=10 --tolerance current=0.3",
    ],
    ids=["design, 20 runs", "suggest, 4 runs", "optimum with a tolerance"],
)
def test_other_commands(figure, request, line):
    python(*(arguments := ["-m", "fastsurrogate", *(EDM if word == "EDM" else word for word in line.split())]))
    figure("Command line", request.node.callspec.id, lambda: seconds(*arguments, rounds=2), "s", at_most=2)


def test_first_sweep(figure, tmp_path):
    def first():
        return seconds(*SWEEP, rounds=1, NUMBA_CACHE_DIR=str(tmp_path))

    figure("Command line, EDM sweep", "first time", first, "s", at_most=8.5)


@pytest.mark.parametrize(
    ("what", "arguments"),
    [("import fastsurrogate", ["-c", "import fastsurrogate"]), ("--help", ["-m", "fastsurrogate", "--help"])],
)
def test_start(figure, what, arguments):
    figure("Start a process", what, lambda: seconds(*arguments), "s", at_most=0.5)


def points(rows):
    random = np.random.default_rng(0)
    numbers = {"current": random.uniform(5, 13, rows), "pulse": random.uniform(2, 7, rows).round(3)}
    return pd.DataFrame({"material": random.choice(["Copper", "Graphite"], rows), **numbers})


@pytest.mark.parametrize("rows", [30, ROWS])
def test_read(race, tmp_path, rows):
    fs.write_table(points(rows), path := tmp_path / "points.csv")
    peers = {"pandas, told the format": lambda: pd.read_csv(path)}
    race("Read a CSV file", f"{rows:,} rows × 3", lambda: fs.read_table(path), peers, pd.DataFrame.equals)


@pytest.mark.parametrize("rows", [30, ROWS])
def test_write(race, tmp_path, rows):
    table, ours, theirs = points(rows), tmp_path / "ours.csv", tmp_path / "theirs.csv"
    race(
        "Write a CSV file",
        f"{rows:,} rows × 3",
        lambda: fs.write_table(table, ours),
        {"pandas": lambda: table.to_csv(theirs, index=False)},
        lambda *_: pd.read_csv(ours).equals(pd.read_csv(theirs)),
    )


def test_predict_a_file(figure, tmp_path):
    runs = fs.datasets.edm()
    fs.GaussianProcess().fit(runs[["material", "current", "pulse"]], runs[["Ra", "MRR", "OC"]]).save(tmp_path / "m.fsm")
    fs.write_table(points(ROWS), tmp_path / "points.csv")
    line = ["-m", "fastsurrogate", "predict", tmp_path / "m.fsm", tmp_path / "points.csv", "--out", tmp_path / "o.csv"]
    figure("Command line, predict with standard deviations", f"{ROWS:,} rows", lambda: seconds(*line, rounds=2), "s")
