"""SciPy's BLAS and LAPACK, callable from cached code.

Arguments are as in Fortran, without `info`, which a LAPACK routine returns. Fortran reads a row-major matrix as
its transpose, so UPPER means our lower triangle.
"""

import ctypes
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..._lapack import cython_blas, cython_lapack

UPPER, LEFT, RIGHT, PLAIN, TRANSPOSED, NOT_UNIT = map(ord, "ULRNTN")

_BYTES, _INT = ir.IntType(8).as_pointer(), ir.IntType(32)


def _address(module: Any, name: str) -> int:
    capsule = module.__pyx_capi__[name]
    label = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    return pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, label(capsule))


def _routine(library: str, name: str, kinds: str) -> Any:
    """`kinds` has a letter per argument: character, integer, double or array."""
    # Cached code looks the symbol up by name, so it must be registered at import.
    symbol = f"fastsurrogate_{name}"
    binding.add_symbol(symbol, _address(cython_lapack if library == "lapack" else cython_blas, name))
    scalars = {"c": types.int8, "i": types.int32, "d": types.float64}

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = zip(kinds, signature.args[0], cgutils.unpack_tuple(builder, values[0]), strict=True)
        pointers = [
            cgutils.create_struct_proxy(kind)(context, builder, value).data
            if letter == "a"
            else cgutils.alloca_once_value(builder, context.cast(builder, value, kind, scalars[letter]))
            for letter, kind, value in given
        ]
        info = cgutils.alloca_once_value(builder, _INT(0))
        pointers += [info] if library == "lapack" else []
        declared = ir.FunctionType(ir.VoidType(), [_BYTES] * len(pointers))
        function = cgutils.get_or_insert_function(builder.module, declared, symbol)
        builder.call(function, [builder.bitcast(pointer, _BYTES) for pointer in pointers])
        return builder.load(info)

    @intrinsic
    def call(typing: Any, *arguments: Any) -> Any:
        return types.int32(types.StarArgTuple.from_types(arguments)), emit

    return call


dgemm = _routine("blas", "dgemm", "cciiidaiaidai")
dsymm = _routine("blas", "dsymm", "cciidaiaidai")
dsyrk = _routine("blas", "dsyrk", "cciidaidai")
dtrmm = _routine("blas", "dtrmm", "cccciidaiai")
dlauum = _routine("lapack", "dlauum", "ciai")
dposv = _routine("lapack", "dposv", "ciiaiai")
dpotrf = _routine("lapack", "dpotrf", "ciai")
dtrtri = _routine("lapack", "dtrtri", "cciai")
dtrsm = _routine("blas", "dtrsm", "cccciidaiai")
