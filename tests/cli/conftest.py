import json
import shlex
from typing import NamedTuple

import pytest
from fastsurrogate.cli import run

import fastsurrogate as fs


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, holding the two published tables."""
    monkeypatch.chdir(tmp_path)
    fs.write_table(fs.datasets.edm(), "edm.csv")
    fs.write_table(fs.datasets.turning(), "turning.csv")
    return tmp_path


@pytest.fixture
def command(folder, capsys):
    def run_line(line):
        status = run(shlex.split(line))
        return Outcome(status, *capsys.readouterr())

    return run_line


@pytest.fixture
def refusal(command):
    """The message of a command that must end as bad input."""

    def run_line(line):
        status, out, err = command(line)
        assert (status, out) == (2, ""), err
        return err

    return run_line


@pytest.fixture
def saved(folder, edm_ml):
    edm_ml.save("edm.fsm")
    return edm_ml
