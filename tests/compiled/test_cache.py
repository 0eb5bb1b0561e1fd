"""The compile cache, on a copy of the package with two small modules added."""

import ast
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fastsurrogate as fs
from fastsurrogate._compiled.backend import sources

ROUTINE = """
from .backend.jit import compiled
from .constant import ANSWER

@compiled
def answer():
    return ANSWER
"""
ASK = "from fastsurrogate._compiled.routine import answer; {}; print(answer(), len(answer.stats.cache_hits))"


class Installed:
    def __init__(self, root):
        self.root, self.core = root, root / "fastsurrogate" / "_compiled"
        self.cache = root / "cache" / "fastsurrogate"
        shutil.copytree(Path(fs.__file__).parent, self.core.parent, ignore=shutil.ignore_patterns("__pycache__"))
        (self.core / "routine.py").write_text(ROUTINE)
        (self.core / "constant.py").write_text("ANSWER = 1")

    def start(self, first="pass", **variables):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(self.cache.parent)} | variables
        command = [sys.executable, "-B", "-c", ASK.format(first)]
        return subprocess.Popen(command, cwd=self.root, env=environment, stdout=subprocess.PIPE, text=True)

    def run(self, first="pass", **variables):
        """The answer, and whether it came from the cache."""
        return tuple(map(int, self.start(first, **variables).communicate()[0].split()))


@pytest.fixture
def installed(tmp_path):
    return Installed(tmp_path)


def test_code_is_kept_by_content_and_outside_the_package(installed):
    files = set(installed.core.parent.rglob("*"))
    assert [run.communicate()[0][0] for run in [installed.start(), installed.start()]] == ["1", "1"]
    assert set(installed.core.parent.rglob("*")) == files

    (installed.core / "unrelated.py").touch()
    installed.root = installed.root / "moved"
    shutil.copytree(installed.core.parent, installed.root / "fastsurrogate", copy_function=shutil.copy)
    assert installed.run() == (1, 1)
    # Numba itself would not notice a change in another file than the routine's own.
    (installed.root / "fastsurrogate" / "_compiled" / "constant.py").write_text("ANSWER = 2")
    assert installed.run() == (2, 0)


def test_another_processor_has_its_own_code_and_damaged_or_old_code_goes(installed):
    assert installed.run() == (1, 0)
    (native,) = installed.cache.iterdir()
    native.write_bytes(native.read_bytes()[:100])
    assert installed.run() == (1, 0)
    os.utime(native, (0, 0))
    assert installed.run(NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="") == (1, 0)
    (generic,) = installed.cache.iterdir()
    assert generic != native


@pytest.mark.parametrize(
    "trouble",
    [
        "open('cache', 'w')",  # A file in the folder's place stops even an administrator.
        pytest.param(
            "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))",
            marks=pytest.mark.skipif(os.name != "posix", reason="needs resource limits"),
        ),
        "open('fastsurrogate/_compiled/constant.py', 'w')",
    ],
    ids=["no folder", "failed write", "upgraded meanwhile"],
)
def test_work_goes_on_where_nothing_can_be_kept(installed, trouble):
    assert installed.run(trouble) == (1, 0)
    assert not list(installed.root.rglob("*.code"))


def test_every_import_of_the_compiled_core_is_followed():
    root = Path(fs.__file__).parent / "_compiled"
    for path in root.rglob("*.py"):
        parts = path.relative_to(root).with_suffix("").parts
        package, followed = ".".join(["fastsurrogate._compiled", *parts[:-1]]), sources.dependencies(".".join(parts))
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                assert not any(one.name.startswith("fastsurrogate") for one in node.names), path
            elif isinstance(node, ast.ImportFrom):
                origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                if origin.startswith("fastsurrogate") and origin not in (
                    "fastsurrogate._arrays",
                    "fastsurrogate._lapack",
                ):
                    inner = origin.removeprefix("fastsurrogate._compiled").lstrip(".")
                    assert {inner, *(f"{inner}.{one.name}".lstrip(".") for one in node.names)} & followed, path
