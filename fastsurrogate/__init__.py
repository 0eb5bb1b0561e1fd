"""Surrogate models and constrained Pareto fronts from small tables of experiments."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import datasets, plot, progress, taguchi
    from ._compiled.threads import get_threads, set_threads
    from .assess.comparison import compare
    from .assess.cross_validation import cross_validate, evaluate
    from .assess.sensitivity import sensitivity
    from .data.augmentation import augment, augmentation_check
    from .data.columns import CellError
    from .data.grid import CoarseGridError, Grid
    from .data.reading import read_pieces, read_table
    from .data.splitting import split
    from .data.writing import atomic, write_table
    from .metrics import Validation
    from .models.gaussian_process import GaussianProcess
    from .models.lssvm import LSSVM
    from .models.mggp import MGGP
    from .models.model import Model
    from .models.response_surface import ResponseSurface
    from .models.storage import load
    from .optimize.front import Front
    from .optimize.goals import goal_responses
    from .optimize.infeasible import InfeasibleError
    from .optimize.nsga2 import nsga2, pymoo_problem
    from .optimize.pareto import pareto_mask
    from .optimize.sweep import sweep
    from .plot.report import report

__all__ = [
    "LSSVM",
    "MGGP",
    "CellError",
    "CoarseGridError",
    "Front",
    "GaussianProcess",
    "Grid",
    "InfeasibleError",
    "Model",
    "ResponseSurface",
    "Validation",
    "atomic",
    "augment",
    "augmentation_check",
    "compare",
    "cross_validate",
    "datasets",
    "evaluate",
    "get_threads",
    "goal_responses",
    "load",
    "nsga2",
    "pareto_mask",
    "plot",
    "progress",
    "pymoo_problem",
    "read_pieces",
    "read_table",
    "report",
    "sensitivity",
    "set_threads",
    "split",
    "sweep",
    "taguchi",
    "write_table",
]

# Names load on first use: pandas and Numba together take longer to import than `--help` may.
_HOMES = {
    "CellError": "data.columns",
    "CoarseGridError": "data.grid",
    "Front": "optimize.front",
    "GaussianProcess": "models.gaussian_process",
    "Grid": "data.grid",
    "InfeasibleError": "optimize.infeasible",
    "LSSVM": "models.lssvm",
    "MGGP": "models.mggp",
    "Model": "models.model",
    "ResponseSurface": "models.response_surface",
    "Validation": "metrics",
    "atomic": "data.writing",
    "augment": "data.augmentation",
    "augmentation_check": "data.augmentation",
    "compare": "assess.comparison",
    "cross_validate": "assess.cross_validation",
    "evaluate": "assess.cross_validation",
    "get_threads": "_compiled.threads",
    "goal_responses": "optimize.goals",
    "load": "models.storage",
    "nsga2": "optimize.nsga2",
    "pareto_mask": "optimize.pareto",
    "pymoo_problem": "optimize.nsga2",
    "read_pieces": "data.reading",
    "read_table": "data.reading",
    "report": "plot.report",
    "sensitivity": "assess.sensitivity",
    "set_threads": "_compiled.threads",
    "split": "data.splitting",
    "sweep": "optimize.sweep",
    "write_table": "data.writing",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
        return globals()[name]
    if name in __all__:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
