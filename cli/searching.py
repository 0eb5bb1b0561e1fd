"""Which search runs, and where."""

import math
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

import fastsurrogate as fs
from fastsurrogate.notices import Notice, announce

from .output.terminal import tell
from .parsing.command import options_given
from .parsing.options import SEARCH, flag, option

_SECONDS_TO_CONNECT, _FEW_SETTINGS = 10, 100_000
# The options that each search takes.
_OWN = {
    "optimum": set(),
    "grid": {"--points", "--prune", "--resolution", "--scheduler"},
    "nsga2": {"--population", "--generations", "--resolution"},
}
_CALLED = {"optimum": "--search optimum", "grid": "a grid", "nsga2": "--search nsga2"}


@dataclass(frozen=True)
class Search:
    search: Annotated[
        Literal["optimum", "grid", "nsga2"] | None,
        option(
            "KIND",
            "optimum, grid or nsga2. Default: optimum for one objective; else a grid, unless that would be slow.",
            SEARCH,
            case_sensitive=False,
        ),
    ] = None
    points: Annotated[int | None, option("N", "Grid values per numeric input.", SEARCH, min=2)] = None
    prune: Annotated[
        bool | None, flag("--prune/--no-prune", "Skip what is proved useless. Default: on large grids.", SEARCH)
    ] = None
    resolution: Annotated[float | None, option("SHARE", "Thin the front to a point per such box.", SEARCH)] = None
    population: Annotated[int | None, option("N", "NSGA-II's population.", SEARCH)] = None
    generations: Annotated[int | None, option("N", "NSGA-II's generations.", SEARCH)] = None
    scheduler: Annotated[str | None, option("ADDRESS", "Sweep on this Dask cluster.", SEARCH)] = None

    def check(self) -> None:
        if self.resolution is not None and not 0 < self.resolution <= 1:
            share = "a share of each objective's range, such as 0.01"
            raise ValueError(f"--resolution is {share}, not {self.resolution:g}")
        if kind := self.search or ("grid" if self.points is not None else None):
            for name in options_given(self):
                if name not in {"--search", *_OWN[kind]}:
                    owner = next(other for other in _OWN if name in _OWN[other])
                    raise ValueError(f"{name} is for {_CALLED[owner]}, not for {_CALLED[kind]}")

    def run(self, model: "fs.Model", executor: Executor | None, goals: dict[str, Any]) -> "fs.Front":
        if self.search == "optimum" or (not options_given(self) and _suits_optimum(model, goals)):
            return fs.optimum(model, **goals)
        sizes = {"population": self.population, "generations": self.generations}
        given: dict[str, Any] = {name: size for name, size in sizes.items() if size is not None}
        if self.search != "nsga2":
            if (front := self._swept(model, executor, goals)) is not None:
                return front
            where = "" if executor is None else ", on this machine,"
            text = f"A fine enough grid over so many inputs would take long, so NSGA-II searches{where} instead."
            announce(Notice("inexact-search", text))
        return fs.nsga2(model, resolution=self.resolution, **given, **goals)

    def _swept(self, model: "fs.Model", executor: Executor | None, goals: dict[str, Any]) -> "fs.Front | None":
        """On the default grid, or if that is too coarse on the finest that pruning makes quick."""
        prune: bool | Literal["auto"] = "auto" if self.prune is None else self.prune
        sweep = partial(fs.sweep, model, resolution=self.resolution, executor=executor, prune=prune, **goals)
        try:
            return sweep(points=self.points)
        except fs.CoarseGridError:
            from fastsurrogate.optimize.sweep.search import quick_points

            sized = self.population is not None or self.generations is not None
            if prune and not sized and (points := quick_points(model, **goals)):
                return sweep(points=points)
            if self.search == "grid":
                raise
        return None

    @contextmanager
    def cluster(self) -> Iterator[Executor | None]:
        if self.scheduler is None:
            yield None
            return
        try:
            from distributed import Client
        except ImportError:
            raise ValueError("--scheduler needs Dask: pip install 'fastsurrogate[dask]'") from None
        try:
            client = Client(self.scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ValueError(f"--scheduler: cannot connect to {self.scheduler} ({error})") from None
        with client:
            if not client.nthreads():
                tell(f"Waiting for a worker to join {self.scheduler}.")
            yield client.get_executor()


def _suits_optimum(model: "fs.Model", goals: dict[str, Any]) -> bool:
    """Whether there is one objective or none, and steps and levels leave too many settings to try them all."""
    from fastsurrogate.optimize.problem import Problem

    if sum(len(goals.get(kind, ())) for kind in ("minimize", "maximize", "target")) > 1:
        return False
    if not goals["bounds"] and len(model.levels_) < len(model.inputs_):
        return True
    own: Any = {name: goal for name, goal in goals.items() if name != "bounds"}
    space = Problem.of(model, goals["bounds"], own).space
    counts = [len(space.choices[row]) if row in space.choices else math.inf for row in space.free]
    return math.prod(counts) > _FEW_SETTINGS
