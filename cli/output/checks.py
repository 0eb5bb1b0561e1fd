"""Checks of the files that a command will write, made before its work starts."""

import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_STREAM = re.compile(r"/dev/std\w+|/(dev|proc/\w+)/fd/\d+")


def same_file(path: Path | None, other: Path | None) -> bool:
    if path is None or other is None:
        return False
    path, other = path.expanduser(), other.expanduser()
    return path.resolve() == other.resolve() or (path.exists() and other.exists() and path.samefile(other))


def is_own_file(path: Path) -> bool:
    """Whether it is an existing file, and no stream that the shell may have sent to one."""
    return path.expanduser().is_file() and not _STREAM.fullmatch(os.path.abspath(path))


def check_outputs(inputs: Iterable[Path | None], tables: bool = True, **outputs: Path | None) -> None:
    """Refuse an output that cannot be written, or that would replace an input or another output.

    `tables` says whether `out` may be a workbook.
    """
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
        if path.suffix.lower() in WORKBOOKS and not (tables and option == "out" and path.suffix.lower() == ".xlsx"):
            instead = "name a .xlsx or .csv file" if tables and option == "out" else "it is not a workbook"
            raise ValueError(f"--{option} {given} cannot be written; {instead}")
        if not path.exists() and not folder.is_dir():
            raise ValueError(f"--{option} {given}: there is no folder {given.parent}")
        try:
            _try_writing(path, folder)
        except OSError as error:
            raise ValueError(f"--{option} {given} may not be written: {error.strerror}") from None
        taken.append((path, f"--{option}"))


def _try_writing(path: Path, folder: Path) -> None:
    """Permissions do not tell of a file that a spreadsheet holds open. A file is replaced by one made beside it."""
    if is_own_file(path):
        path.open("r+b").close()
    if is_own_file(path) or not path.exists():
        tempfile.TemporaryFile(dir=folder).close()
