"""Imports go down the layers that docs/contributing.md lists, with no cycle."""

import ast
import graphlib
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = [
    *("cli", "reporting", "plot", "export", "suggestion", "optimize", "assess", "designs", "models", "space", "io"),
    *("data", "_trees", "_compiled"),
]
# `Model.export` is public, and export has to know the families.
UPWARD = {("fastsurrogate.models.regressor", "fastsurrogate.export")}


@pytest.fixture(scope="module")
def imports():
    """For each module, the package's modules that it imports, on use and for annotations too."""
    paths = {}
    for path in [*(ROOT / "fastsurrogate").rglob("*.py"), *(ROOT / "cli").rglob("*.py")]:
        parts = path.relative_to(ROOT).with_suffix("").parts
        paths[".".join(("fastsurrogate",) * (parts[0] == "cli") + parts).removesuffix(".__init__")] = path
    found = {name: set() for name in paths}
    for name, path in paths.items():
        package = name if path.stem == "__init__" else name.rpartition(".")[0]
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                found[name] |= {f"{base}.{one.name}" if f"{base}.{one.name}" in paths else base for one in node.names}
    return {name: used & set(paths) for name, used in found.items()}


def layer(module):
    package = [*module.split("."), ""][1]
    return LAYERS.index(package) if package in LAYERS else len(LAYERS)


def test_there_is_no_cycle(imports):
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports) > 100


def test_imports_go_down(imports):
    upward = {(name, used) for name in imports for used in imports[name] if layer(used) < layer(name)}
    assert {pair for pair in upward if pair[0] != "fastsurrogate.__main__"} == UPWARD
