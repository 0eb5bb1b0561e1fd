"""A function as LLVM code that is only ever linked into other code. Numba documents none of this."""

import inspect
from collections.abc import Callable
from typing import Any

_FLAGS = {
    **dict.fromkeys(("no_compile", "no_cpython_wrapper", "no_cfunc_wrapper"), True),
    **dict.fromkeys(("nrt", "fastmath", "boundscheck", "forceinline"), False),
    "error_model": "numpy",
}

try:
    from numba.core.codegen import JITCodeLibrary
    from numba.core.compiler import Flags, compile_extra
    from numba.core.cpu import CPUContext
    from numba.core.registry import cpu_target

    class _Library(JITCodeLibrary):
        def _optimize_functions(self, module: Any) -> None:
            module.data_layout = self._codegen._data_layout

        def _optimize_final_module(self) -> None:
            pass

        def _finalize_final_module(self) -> None:
            self._finalized = True

except ImportError:
    AVAILABLE = False
else:
    _NEEDED = {
        JITCodeLibrary: ("_optimize_functions", "_optimize_final_module", "_finalize_final_module"),
        CPUContext: ("add_linking_libs", "call_internal"),
        Flags: tuple(_FLAGS),
    }
    _ARGUMENTS = {"typingctx", "targetctx", "func", "args", "return_type", "flags", "locals", "library"}
    AVAILABLE = set(inspect.signature(compile_extra).parameters) >= _ARGUMENTS and all(
        hasattr(owner, name) for owner, names in _NEEDED.items() for name in names
    )


def translate(function: Callable[..., Any], kinds: tuple[Any, ...], inline: bool) -> Any:
    flags, context = Flags(), cpu_target.target_context
    for name, value in (_FLAGS | {"forceinline": inline}).items():
        setattr(flags, name, value)
    return compile_extra(
        typingctx=cpu_target.typing_context,
        targetctx=context,
        func=function,
        args=kinds,
        return_type=None,
        flags=flags,
        locals={},
        library=_Library(context.codegen(), function.__qualname__),
    )


def emit_call(context: Any, builder: Any, translated: Any, arguments: Any) -> Any:
    context.add_linking_libs([translated.library])
    return context.call_internal(builder, translated.fndesc, translated.signature, arguments)
