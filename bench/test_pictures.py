"""Reports and figures."""

import copy
import io
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

import fastsurrogate as fs

GOALS = {"minimize": ["Ra", "OC"], "maximize": ["MRR"], "limits": ["Ra <= 8", "OC <= 0.12"]}


def least_seconds(call, rounds=2):
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


@pytest.fixture(scope="module")
def front():
    runs = fs.datasets.edm()
    model = fs.GaussianProcess().fit(runs[["material", "current", "pulse"]], runs[["Ra", "MRR", "OC"]])
    return fs.sweep(model, **GOALS)


def test_report_from_python(figure, front, tmp_path):
    def write():
        fs.report(tmp_path / "report.html", front.models, front)

    figure("HTML report, with cross-validation", "EDM", lambda: least_seconds(write), "s", at_most=10)


def test_report_from_the_command_line(figure, tmp_path):
    fs.write_table(fs.datasets.edm(), tmp_path / "edm.csv")
    command = [sys.executable, "-c", "from fastsurrogate.cli import main; main()", "sweep", "edm.csv"]
    command += ["--inputs", "material,current,pulse", "--minimize", "Ra,OC", "--maximize", "MRR"]
    command += ["--limit", "Ra<=8", "--limit", "OC<=0.12", "--report", "report.html"]

    def run():
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    figure("Command line, sweep with `--report`", "EDM", lambda: least_seconds(run), "s", at_most=10)


@pytest.mark.parametrize("name", ["front", "front_3d"])
def test_a_front_of_a_million_points(figure, front, name):
    from matplotlib.figure import Figure

    # On a sphere, so that none dominates another and they cover most of the picture.
    values = np.abs(np.random.default_rng(0).normal(size=(3, 1_000_000)))
    values *= np.array([[1], [1], [-1]]) / np.linalg.norm(values, axis=0)
    table = pd.DataFrame(values.T, columns=front.goals.objectives)
    picks = table.iloc[:4].set_axis(front.picks.index)
    huge = copy.copy(front)
    vars(huge).update(table=table, picks=picks, measured=table[:0])

    def ours():
        getattr(fs.plot, name)(huge).savefig(io.BytesIO(), format="png")

    def every_point():
        # matplotlib's quickest way: one colour, so that the marker is drawn once and stamped.
        plain, solid = Figure(), name == "front_3d"
        plain.add_subplot(projection="3d" if solid else None).plot(*values[: 2 + solid], "o", ms=2.5, mew=0)
        plain.savefig(io.BytesIO(), format="png")

    def measure():
        return least_seconds(ours), least_seconds(every_point)

    figure(f"`plot.{name}` to PNG", "10⁶ points", measure, "s", peer="matplotlib, all points in one colour")
