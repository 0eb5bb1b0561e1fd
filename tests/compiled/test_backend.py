"""Numba's internals stay in one folder, and the package outlives their loss."""

import os
import re
import subprocess
import sys
from pathlib import Path

import fastsurrogate.cli
import numba
import numpy as np

import fastsurrogate as fs


def test_only_the_backend_imports_numba():
    files = [path for package in (fs, fastsurrogate.cli) for path in Path(package.__file__).parent.rglob("*.py")]
    users = [path for path in files if re.search(rb"(?m)^\s*(from|import) (numba|llvmlite)\b", path.read_bytes())]
    assert {path.parent.parts[-2:] for path in users} == {("_compiled", "backend")}


WITHOUT_INTERNALS = """
import numba
numba.njit(lambda: 0)()  # Numba loads the rest of itself, and needs no name of its own again.
del numba.core.codegen.JITCodeLibrary, numba.core.caching.NullCache

import numpy as np
from fastsurrogate._compiled.kernel import expansion, kernels
assert numba.extending.is_jitted(kernels.kernel_rows)

header, record = [1, 40, 2, 0], [0, 1, 1, 0, -9, 9, 0]
packed = np.concatenate([kernels.pack_spec(kernels.RBF, [np.inf]), header, record, np.zeros(40), [8, 0.5]])
expansion.means(packed, np.array([[0.0, 1.0, 2.0]]), out := np.empty(3), np.empty(0), 0, 0)
print(*out)
"""


def test_plain_njit_stands_in_for_missing_internals(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_INTERNALS], env=environment, text=True)
    np.testing.assert_allclose(np.array(printed.split(), float), [8.5, 4.5, 1.0])
    assert not list(tmp_path.iterdir())


def test_a_disabled_compiler_is_named():
    command = [sys.executable, "-c", "import fastsurrogate as fs; fs.GaussianProcess().fit([[0], [1], [2]], [0, 1, 3])"]
    failure = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True)
    assert "NUMBA_DISABLE_JIT is set" in failure.stderr.splitlines()[-1]


LAPACK_ALONE = """
import sys
from fastsurrogate._lapack import lapack
assert "scipy.linalg" not in sys.modules
import scipy.linalg.cython_blas
assert scipy.linalg.cython_blas.__pyx_capi__ and lapack.dpotrf([[4.0]])[0] == scipy.linalg.cholesky([[4.0]]) == 2
"""


def test_lapack_loads_alone_and_leaves_scipy_whole():
    assert subprocess.run([sys.executable, "-c", LAPACK_ALONE]).returncode == 0


def test_a_users_function_that_belongs_to_no_module():
    fs.GaussianProcess().fit([[0], [1], [2]], [0, 1, 3])
    exec("def one(): return 1", names := {})
    assert numba.njit(names["one"])() == 1
