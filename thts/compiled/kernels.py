"""Kernels: functions that compiled code can call. They may not allocate, and take no keywords.

Numba optimises every function together with all that it calls, so a deep call tree is optimised
many times over. Here a kernel is only lowered to LLVM code, and the entry that links it optimises
everything once. The function itself is left as it is, and still runs in Python on the same records.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import types
from numba.extending import lower_builtin

from thts.compiled.numba_private import AbstractTemplate, infer_global, lower

Function = TypeVar("Function", bound=Callable[..., Any])


def _register(function: Function, force_inline: bool) -> Function:
    lowered: dict[tuple[Any, ...], Any] = {}  # None while the function is itself being lowered

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: tuple[Any, ...], keywords: Any) -> Any:
            kinds = tuple(map(types.unliteral, arguments))
            if kinds not in lowered:
                lowered[kinds] = None
                try:
                    lowered[kinds] = lower(function, kinds, force_inline)
                finally:
                    if lowered[kinds] is None:
                        del lowered[kinds]
            return lowered[kinds].signature if lowered[kinds] else types.boolean(*kinds)

    def generate_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        callee = lowered[signature.args]
        if callee is None:
            return context.call_conv.call_function(
                builder, builder.function, signature.return_type, signature.args, arguments
            )[1]
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, signature, arguments)

    infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(generate_call)
    return function


def kernel(function: Function) -> Function:
    """A kernel may call itself if it returns a bool."""
    return _register(function, force_inline=False)


def inline(function: Function) -> Function:
    """A kernel that is always merged into its callers."""
    return _register(function, force_inline=True)
