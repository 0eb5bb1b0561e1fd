"""Which search runs, and where."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import fastsurrogate as fs
from fastsurrogate.notices import Notice, announce

from .command import options_given
from .options import SEARCH, option
from .terminal import tell

_SECONDS_TO_CONNECT = 10
# The options that each search takes.
_OWN = {
    "grid": {"--points", "--resolution", "--scheduler"},
    "nsga2": {"--population", "--generations", "--resolution"},
}
_CALLED = {"grid": "a grid", "nsga2": "--search nsga2"}


@dataclass(frozen=True)
class Search:
    search: Annotated[
        Literal["grid", "nsga2"] | None,
        option("KIND", "grid or nsga2. Default: a grid, unless that would be slow.", SEARCH, case_sensitive=False),
    ] = None
    points: Annotated[int | None, option("N", "Grid values per numeric input.", SEARCH, min=2)] = None
    resolution: Annotated[float | None, option("SHARE", "Thin the front to a point per box of this size.", SEARCH)] = (
        None
    )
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
        if self.search != "nsga2":
            try:
                return fs.sweep(model, points=self.points, resolution=self.resolution, executor=executor, **goals)
            except fs.CoarseGridError:
                if self.search == "grid":
                    raise
            where = "" if executor is None else ", on this machine,"
            text = f"A grid over so many inputs would be too coarse, so NSGA-II searches{where} instead."
            announce(Notice("inexact-search", text))
        sizes = {"population": self.population, "generations": self.generations}
        given: dict[str, Any] = {name: size for name, size in sizes.items() if size is not None}
        return fs.nsga2(model, resolution=self.resolution, **given, **goals)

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
