import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from fastsurrogate.cli.output import activity

import fastsurrogate as fs

PROGRAM = [sys.executable, "-m", "fastsurrogate"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
COMMANDS = ["design", "suggest", "sweep", "fit", "predict", "compare", "export", "taguchi"]
MANUAL = Path(__file__).parents[2] / "docs" / "command-line.md"


def test_help_and_version_import_nothing_heavy(folder):
    for option, expected in {"--help": "sweep", "--version": "fastsurrogate 0."}.items():
        ended = subprocess.run([sys.executable, "-X", "importtime", *PROGRAM[1:], option], text=True, **PIPES)
        assert (ended.returncode, expected in ended.stdout, "typer" in ended.stderr) == (0, True, True)
        assert not re.search(r"\b(numpy|pandas|numba)\b", ended.stderr)


def test_a_terminal_without_unicode(folder):
    fs.write_table(fs.datasets.edm().replace("Graphite", "石墨"), "edm.csv")
    line = "sweep edm.csv --inputs material,current,pulse --maximize MRR --points 5 --method ml"
    ended = subprocess.run([*PROGRAM, *line.split()], env=os.environ | {"PYTHONIOENCODING": "ascii"}, **PIPES)
    assert ended.returncode == 0, ended.stderr
    assert all(part in ended.stdout.decode("ascii") for part in ("R^2", r"\u77f3\u58a8"))


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("ending", ["closed pipe", "Ctrl-C"])
def test_an_early_end_is_quiet(saved, ending):
    with subprocess.Popen([*PROGRAM, "predict", "edm.fsm", "--points", "20000"], **PIPES) as process:
        assert process.stdout.readline().startswith(b"material,")
        if ending == "Ctrl-C":
            process.send_signal(signal.SIGINT)
        else:
            process.stdout.close()
        _, err = process.communicate(timeout=60)
    assert process.returncode == (130 if ending == "Ctrl-C" else 1)
    assert not re.search(b"Traceback|Error|Exception", err)


@pytest.mark.parametrize("terminal", [False, True])
def test_long_work_shows_the_time_left_on_standard_error(capsys, monkeypatch, terminal):
    now = [0.0]
    monkeypatch.setattr(activity, "monotonic", lambda: now[0])
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setenv("TERM", "xterm")
    with activity.reporting():
        with fs.progress.task("Brief", 4) as advance:
            advance()
        with fs.progress.task("Sweeping [/x]", 4) as advance:
            for now[0] in (100.0, 120.0):  # The first step compiles.
                advance()
    out, err = capsys.readouterr()
    assert (out, "Brief" in err) == ("", False)
    assert all(part in err for part in ("Sweeping [/x]", "50%", "about 40 s left"))


def test_the_manuals_commands(command):
    lines = re.findall(r"^fastsurrogate (.*)", MANUAL.read_text(encoding="utf-8"), re.M)
    assert {line.split()[0] for line in lines} == set(COMMANDS)
    for line in lines:
        status, _, err = command(line)
        assert status == 0, err


@pytest.mark.parametrize("name", COMMANDS)
def test_help_fits_a_screen_and_names_every_option(command, monkeypatch, name):
    monkeypatch.setenv("COLUMNS", "80")
    brief, full = (command(f"{name} {option}").out for option in ("--help", "--help-all"))
    assert len(brief.splitlines()) <= 36
    options = {found[-1] for found in re.findall(r"^  (--[\w-]+ / )?(--[\w-]+)", full, re.M)}
    assert "--json" in options <= set(re.findall(r"--[\w-]+", brief))


def test_the_terminal_needs_neither_matplotlib_nor_jinja(folder):
    line = "sweep edm.csv --inputs current,pulse --minimize Ra --maximize MRR --points 5 --no-validate"
    ended = subprocess.run([sys.executable, "-X", "importtime", *PROGRAM[1:], *line.split()], text=True, **PIPES)
    assert "Recommended settings" in ended.stdout
    assert not re.search(r"\b(matplotlib|jinja2)\b", ended.stderr)


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/stdout")
def test_standard_output_as_a_file_is_added_to(saved, folder):
    (log := folder / "log").write_text("earlier\n")
    with log.open("a") as file:
        subprocess.run([*PROGRAM, "predict", "edm.fsm", "edm.csv", "--out", "/dev/stdout"], stdout=file, check=True)
    assert log.read_text().startswith("earlier\nrun,material")
