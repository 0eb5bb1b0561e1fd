"""SciPy's wrappers of BLAS and LAPACK. The rest of `scipy.linalg` takes ten times as long to import."""

import importlib
import sys
from importlib import machinery, util
from types import ModuleType

_PACKAGE = "scipy.linalg"
# Each module that is loaded alone, and the one that stands in for it after an ordinary import.
_MODULES = {"cython_blas": "cython_blas", "cython_lapack": "cython_lapack", "_flapack": "lapack"}


def _alone(name: str) -> ModuleType:
    package = util.find_spec(_PACKAGE)
    spec = package and machinery.PathFinder.find_spec(f"{_PACKAGE}.{name}", package.submodule_search_locations)
    if not spec or not spec.loader:
        raise ImportError(name)
    spec.loader.exec_module(module := util.module_from_spec(spec))
    return module


def _load() -> list[ModuleType]:
    if _PACKAGE not in sys.modules:
        try:
            return list(map(_alone, _MODULES))
        except ImportError:
            pass
        finally:
            # They enter themselves here, where a later import would find them and not attach them to their package.
            for name in _MODULES if _PACKAGE not in sys.modules else ():
                sys.modules.pop(f"{_PACKAGE}.{name}", None)
    return [importlib.import_module(f"{_PACKAGE}.{name}") for name in _MODULES.values()]


cython_blas, cython_lapack, lapack = _load()
