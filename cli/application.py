"""The commands together, and how a process starts and ends."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Annotated, NoReturn

import typer

import fastsurrogate as fs

from .output.activity import reporting
from .output.terminal import tell
from .parsing.command import Command, with_groups

BAD_INPUT, INFEASIBLE = 2, 3

# Each command's module.
_COMMANDS = {
    "design": "designs",
    "suggest": "suggesting",
    "sweep": "sweeping",
    "fit": "modelling",
    "predict": "predicting",
    "compare": "modelling",
    "export": "modelling",
    "taguchi": "taguchi",
}


def _application(arguments: Sequence[str]) -> typer.Typer:
    """Typer takes time over every option, so where the first argument names a command, it gets only that one."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
        epilog="Exit status: 0 for success, 2 for bad input, 3 for no feasible setting.",
        callback=_before_any_command,
    )
    for name in [name for name in arguments[:1] if name in _COMMANDS] or _COMMANDS:
        app.command(cls=Command)(with_groups(getattr(import_module(f".commands.{_COMMANDS[name]}", __package__), name)))
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"fastsurrogate {version('fastsurrogate')}")
        raise typer.Exit


def _before_any_command(
    threads: Annotated[
        int | None,
        typer.Option(min=1, max=1024, metavar="N", help="Threads to use. Default: one per core that may be used."),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Fit surrogate models to a table of experiments, and find the best settings."""
    if threads is not None:
        fs.set_threads(threads)


def run(arguments: Sequence[str] | None = None) -> int:
    """Run one command in this process, and return its exit status."""
    try:
        with reporting():
            _application(sys.argv[1:] if arguments is None else arguments)(arguments, prog_name="fastsurrogate")
    except SystemExit as ending:  # Also how Typer ends on Ctrl-C and on a closed pipe.
        return int(ending.code or 0)
    except MemoryError:
        tell("Error: there is not enough memory for this; use fewer rows or points")
    except (ValueError, OSError) as error:
        tell(f"Error: {error}")
        if type(error) is not ValueError and isinstance(error, fs.InfeasibleError):
            return INFEASIBLE
    return BAD_INPUT


def main() -> NoReturn:
    """The `fastsurrogate` command."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Importing pandas and Numba makes a great many objects and no garbage, so collecting it only costs time.
    gc.set_threshold(1_000_000)
    # The library runs BLAS on its own threads, so the pools that NumPy and SciPy start on import would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a half-written file is removed.
    statuses: list[int] = []
    atexit.register(_leave, statuses)  # Before any library's, so that it runs after theirs.
    statuses.append(run())
    sys.exit(statuses[0])


def _leave(statuses: list[int]) -> None:
    """End at once: taking pandas and LLVM apart object by object would be a twentieth of a short command's time."""
    for status in statuses:
        with suppress(OSError):
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(status)
