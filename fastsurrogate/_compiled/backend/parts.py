"""Routines that become machine code only as part of the `compiled` routine that uses them.

Numba optimises and emits every routine together with all that it calls, and again for each constant argument, so
the time to compile multiplies with the depth of the calls. A part is typed once and optimised once.
"""

from functools import cache
from typing import Any

from numba import types
from numba.core import codegen, compiler
from numba.core.registry import cpu_target
from numba.core.typing import templates
from numba.extending import lower_builtin

from .jit import Function


class _Unoptimised(codegen.JITCodeLibrary):
    """LLVM code that is only ever linked into other code."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _define(function: Function, inline: bool) -> Function:
    @cache
    def translate(kinds: tuple[Any, ...]) -> Any:
        flags, context = compiler.Flags(), cpu_target.target_context
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.nrt, flags.fastmath, flags.boundscheck, flags.error_model = False, False, False, "numpy"
        flags.forceinline = inline
        library = _Unoptimised(context.codegen(), function.__qualname__)
        return compiler.compile_extra(cpu_target.typing_context, context, function, kinds, None, flags, {}, library)

    class Typing(templates.AbstractTemplate):
        key = function

        def generic(self, arguments: tuple[Any, ...], keywords: Any) -> Any:
            return translate(tuple(map(types.unliteral, arguments))).signature

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        translated = translate(tuple(signature.args))
        context.add_linking_libs([translated.library])
        return context.call_internal(builder, translated.fndesc, signature, arguments)

    templates.infer_global(function, types.Function(Typing))
    lower_builtin(function, types.VarArg(types.Any))(emit)
    return function


def part(function: Function) -> Function:
    """Only compiled code calls it, with positional arguments. It cannot allocate arrays."""
    return _define(function, inline=False)


def inlined_part(function: Function) -> Function:
    """Like `part`, and always inlined."""
    return _define(function, inline=True)
