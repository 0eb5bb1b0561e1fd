"""From a file of runs and the options that describe it to a fitted model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import fastsurrogate as fs
from fastsurrogate.models.registry import BY_KEY
from fastsurrogate.notices import Notice, announce, collecting

from .parsing import options
from .parsing.arguments import assignments, listed, matching, names_in, one_name, ranges_in, setting_in, whole_and_parts

if TYPE_CHECKING:
    import pandas as pd

_RUN_COLUMN = "source_run"


class Experiments:
    """A table of runs, indexed by the file's rows, and its inputs. `others` are the columns that could be responses."""

    def __init__(
        self, path: Path, reading: options.Reading, inputs: Sequence[str], categorical: Sequence[str] | None = None
    ) -> None:
        with collecting() as self._notices:
            table = fs.read_table(path, **reading.keywords(), categorical=whole_and_parts(categorical), file_rows=True)
        self.path, self.columns = path, list(table.columns)
        copies = self.columns.count(_RUN_COLUMN) == 1
        self.table = table.set_index(_RUN_COLUMN, drop=False, append=True) if copies else table
        self.inputs = self._used(names_in("--inputs", inputs, self.columns))
        self.others = [name for name in self.columns if name not in self.inputs]
        if not self.inputs:
            raise ValueError(f"--inputs is required with a table: name those of {listed(self.columns)} that were set")
        if len(table) < 2:
            raise ValueError(f"{path} has {'one row' if len(table) else 'no rows'} under its header; two are needed")

    def responses(self, typed: Sequence[str] | None) -> list[str]:
        return self._used(names_in("--responses", typed, self.columns))

    def _used(self, names: list[str]) -> list[str]:
        """What reading the file noticed in a column matters only once that column is used."""
        announce(*(notice for notice in self._notices if getattr(notice, "column", None) in (None, *names)))
        return names

    def text_levels(self) -> dict[str, list[Any]]:
        columns = self.table[self.inputs].items()
        return {name: list(map(str, column.unique())) for name, column in columns if column.dtype.kind in "Ob"}

    def groups(self, typed: str | None) -> pd.Series | str | None:
        if typed == "rows" and matching(typed, self.columns) is None:
            text = "With --groups rows, repeats and copies of a run test each other, which flatters any model."
            announce(Notice("leaking-validation", text, warns=True))
            return typed
        return None if typed is None else self.table[self._used([one_name("--groups", typed, self.columns)])[0]]

    def modelled(self, needed: Sequence[str], goals: options.Goals, columns: options.Columns) -> list[str]:
        """The responses that a search needs or that other options name, in the file's order."""
        named = {*needed, *self.responses(goals.responses), *names_in("--log", columns.log, self.columns)}
        if not (responses := [name for name in dict.fromkeys(self.others) if name in named]):
            raise ValueError("the goals name no response, so there is nothing to model; name some with --responses")
        return self._used(responses)

    def new_model(self, responses: list[str], columns: options.Columns, family: options.Family) -> fs.Model:
        model = BY_KEY[family.model or "gp"].model_class()()
        settings = self._settings(responses, columns) | ({} if family.method is None else {"method": family.method})
        if family.method is not None and "method" not in model.get_params():
            raise ValueError(f"--method is for a Gaussian process, not for --model {family.model}")
        typed = assignments("--set", family.set, list(model.get_params()))
        if both := [name for name in typed if name in settings]:
            raise ValueError(f"--set {both[0]} is already settled by another option")
        return model.set_params(**settings, **{name: setting_in(text) for name, text in typed.items()})

    def fit(self, model: fs.Model, responses: list[str], columns: options.Columns) -> None:
        with locating(self.path):
            model.fit(self.table[self.inputs], self.table[responses], self.groups(columns.groups))

    def _settings(self, responses: list[str], columns: options.Columns) -> dict[str, Any]:
        """The keywords of a model that these options give."""
        known = self.inputs + responses
        logged, plain = names_in("--log", columns.log, known), names_in("--no-log", columns.no_log, known)
        if both := [name for name in logged if name in plain]:
            raise ValueError(f"both --log and --no-log name {both[0]!r}")
        in_logs = dict.fromkeys(logged, True) | dict.fromkeys(plain, False)
        settings = {
            "categorical": names_in("--categorical", columns.categorical, self.inputs),
            "transform": {name: "log" if in_logs[name] else None for name in responses if name in in_logs},
            "response_range": ranges_in(columns.range, responses),
            "outliers": "keep" if columns.keep_outliers else None,
            "log_inputs": {name: in_logs[name] for name in self.inputs if name in in_logs},
        }
        return {name: value for name, value in settings.items() if value}


def settings_for(model: fs.Model, path: Path, reading: options.Reading) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """A file of settings in pieces, each as the model takes it and as it was typed, with the inputs' own names."""
    from fastsurrogate.io.reading import pieces_as_typed

    # The model knows its levels under any spelling, and the other columns are only handed back.
    how: dict[str, Any] = reading.keywords() | {"categorical": list(model.levels_), "merge_levels": False}
    for piece, typed in pieces_as_typed(path, **how):
        names = list(piece.columns)
        spelled = {matching(name, names): name for name in model.inputs_ if name not in names}
        spelled = {own: name for own, name in spelled.items() if own not in model.inputs_}
        piece, typed = piece.rename(columns=spelled), typed.rename(columns=spelled)
        for name, levels in model.levels_.items():
            # Alone in a file, the level 1.10 would pass for the number 1.1, which may be another.
            if isinstance(levels[0], str) and name in piece.select_dtypes("number"):
                piece[name] = typed[name]
        yield piece, typed


@contextmanager
def locating(path: Path) -> Iterator[None]:
    """Name the file of a faulty cell."""
    try:
        yield
    except fs.CellError as error:
        raise ValueError(f"{path}: {error}") from None
