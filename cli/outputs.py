"""Checks of the files that a command will write, made before its work starts."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

import fastsurrogate as fs
from fastsurrogate.notices import collecting

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def same_file(path: Path | None, other: Path | None) -> bool:
    if path is None or other is None:
        return False
    path, other = path.expanduser(), other.expanduser()
    return path.resolve() == other.resolve() or (path.exists() and other.exists() and path.samefile(other))


def check_outputs(inputs: Iterable[Path | None], **outputs: Path | None) -> None:
    """Refuse an output that cannot be written, or that would replace an input or another output."""
    taken = [(path, "an input") for path in inputs]
    for option, given in outputs.items():
        if given is None:
            continue
        path = given.expanduser()
        for other, role in taken:
            if same_file(path, other):
                raise ValueError(f"--{option} {given} is also {role}, which would be lost; choose another file")
        folder = path.resolve().parent
        if path.is_dir():
            raise ValueError(f"--{option} {given} is a folder; name a file")
        if path.suffix.lower() in WORKBOOKS:
            raise ValueError(f"--{option} {given}: workbooks are not written; spreadsheets open a .csv file")
        if not path.exists() and not folder.is_dir():
            raise ValueError(f"--{option} {given}: there is no folder {given.parent}")
        if not os.access(path if path.exists() else folder, os.W_OK):
            raise ValueError(f"--{option} {given} may not be written")
        taken.append((path, f"--{option}"))


def check_no_results(out: Path | None, planned: Collection[str]) -> None:
    """A run sheet may replace only an untouched one: a table with nothing in it but the `planned` columns."""
    if out is None or not out.expanduser().is_file() or not out.expanduser().stat().st_size:
        return
    remedy = "choose another file, or delete this one"
    try:
        with collecting() as left_out:
            table = fs.read_table(out)
    except ValueError:
        raise ValueError(f"--out {out} is not a run sheet, and what it holds would be lost; {remedy}") from None
    if filled := [name for name, column in table.items() if name not in planned and column.notna().any()]:
        raise ValueError(f"--out {out} has results in the column {filled[0]!r}, which would be lost; {remedy}")
    if left_out:
        raise ValueError(f"--out {out} holds more than a run sheet, which would be lost; {remedy}")
