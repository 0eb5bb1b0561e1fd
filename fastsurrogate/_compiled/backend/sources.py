"""Which sources a compiled routine depends on. Numba's own cache watches only the routine's file."""

import hashlib
import re
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parent.parent
# Relative imports, as ruff formats them. Parsing the files would slow every start.
_IMPORT = re.compile(rb"^ *from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def _read() -> dict[str, bytes]:
    return {".".join(path.relative_to(_ROOT).with_suffix("").parts): path.read_bytes() for path in _ROOT.rglob("*.py")}


_SOURCES = _read()


@cache
def _imports(module: str) -> set[str]:
    found = set()
    for dots, path, names in _IMPORT.findall(_SOURCES[module]):
        origin = [*module.split(".")[: -len(dots)], *filter(None, path.decode().split("."))]
        found |= {".".join(origin), *(".".join([*origin, name]) for name in re.findall(r"\w+", names.decode()))}
    return {one for name in found for one in (name, f"{name}.__init__") if one in _SOURCES}


def dependencies(module: str) -> set[str]:
    """A module and all that it imports, directly or not. Names start below `_compiled`, as in "kernel.products"."""
    found, waiting = set(), {module}
    while waiting:
        found |= waiting
        waiting = set().union(*map(_imports, waiting)) - found
    return found


@cache
def fingerprint(module: str) -> str | None:
    """A hash of the content of a module's dependencies, given its `__name__`; None if its source is not here."""
    module = module.partition("._compiled.")[2]
    if module not in _SOURCES:
        return None
    return hashlib.sha256(b"".join(_SOURCES[name] for name in sorted(dependencies(module)))).hexdigest()[:16]


def unchanged() -> bool:
    """False after an upgrade or an edit under this process, which may then hold other code than was hashed."""
    return _read() == _SOURCES
