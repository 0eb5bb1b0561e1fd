"""Files that appear complete or not at all."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block succeeds, and is removed if it does not.

    A pipe, a device or a standard stream such as ``/dev/stdout`` is not replaced, but gets the content added.

    Examples
    --------
    >>> import fastsurrogate as fs, pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp()) / "note.txt"
    >>> with fs.atomic(path) as temporary:
    ...     _ = temporary.write_text("done")
    >>> path.read_text()
    'done'
    """
    given = Path(path).expanduser()
    if given.is_dir():
        raise ValueError(f"cannot write {given}: it is a folder")
    if (stream := opened_stream(given)) is not None:
        with stream, tempfile.TemporaryDirectory() as folder:
            yield (temporary := Path(folder, given.name))
            with temporary.open("rb") as content:
                shutil.copyfileobj(content, stream)
        return
    target = given.resolve()
    if target.exists() and not os.access(target, os.W_OK):
        raise ValueError(f"cannot write {given}: it is read-only")
    temporary = target.with_name(f".{os.urandom(8).hex()}{target.suffix}")
    try:
        temporary.touch(exist_ok=False)
    except OSError as error:
        reason = error.strerror if target.parent.is_dir() else f"there is no folder {given.parent}"
        raise ValueError(f"cannot write {given}: {reason}") from None
    try:
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def opened_stream(path: Path) -> BinaryIO | None:
    """The path, opened to add to, if it names a stream. Where the shell sent one to a file, that file is not ours."""
    if not path.exists() or path.is_dir():
        return None
    name = Path(os.path.abspath(path))
    descriptor = {"/dev/stdout": "1", "/dev/stderr": "2"}.get(str(name), name.name if name.parent.name == "fd" else "")
    if descriptor.isdecimal() and name.parts[1] in ("dev", "proc"):
        sys.stdout.flush()
        return open(os.dup(int(descriptor)), "wb")
    return None if path.is_file() else path.open("ab")
