"""Every use of Numba's private classes. They may change in any release, so importing checks them.

The rest of thts keeps to the interfaces that Numba documents for extensions.
"""

import inspect
import pickle
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numba

try:
    from numba.core.ccallback import CFunc
    from numba.core.codegen import CPUCodeLibrary, JITCPUCodegen
    from numba.core.compiler import Compiler, CompileResult, Flags, compile_extra
    from numba.core.registry import cpu_target
    from numba.core.runtime import rtsys
    from numba.core.serialize import dumps
    from numba.core.typing.templates import AbstractTemplate as AbstractTemplate
    from numba.core.typing.templates import AttributeTemplate as AttributeTemplate
    from numba.core.typing.templates import infer_global as infer_global

    # Overriding or setting a name that Numba no longer reads would fail in silence.
    for _owner, _names in {
        CPUCodeLibrary: "_optimize_final_module _finalize_final_module _finalized",
        Flags: "no_compile no_cpython_wrapper no_cfunc_wrapper nrt error_model forceinline",
        Compiler: "define_pipelines",
        CompileResult: "_reduce _rebuild",
        JITCPUCodegen: "magic_tuple",
        cpu_target.options: "_nrt error_model",
        rtsys: "initialize",
    }.items():
        attrgetter(*_names.split())(_owner)
    for _name in ("_cache", "load_overload", "save_overload"):
        if _name not in inspect.unwrap(CFunc.compile).__code__.co_names:
            raise AttributeError(f"CFunc.compile does not use {_name!r}")
except (ImportError, AttributeError) as error:
    raise ImportError(
        f"thts cannot work with Numba {numba.__version__}: {error}. "
        "Install a version of Numba that thts requires; `pip check` names them."
    ) from error

_UNUSED_PASSES = {
    *("nopython_rewrites", "with_lifting", "literal_unroll", "LiteralPropagation"),
    *("inline_closure_likes", "inline_inlinables", "inline_overloads"),
}


class _Fragment(CPUCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into an entry."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Compiler(Compiler):  # type: ignore[misc]
    """Without the passes for array expressions, closures and the like: a tenth of the time."""

    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [step for step in pipeline.passes if step[0].name() not in _UNUSED_PASSES]
        return [pipeline]


def lower(function: Callable[..., Any], arguments: tuple[Any, ...], force_inline: bool) -> Any:
    """To LLVM code, with neither optimisation nor machine code."""
    flags = Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt, flags.error_model, flags.forceinline = False, "numpy", force_inline
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = _Fragment(target.codegen(), function.__qualname__)
    return compile_extra(typing, target, function, arguments, None, flags, {}, library, _Compiler)


class _CacheHook:
    """What `CFunc.compile` asks for code, and gives the code to after a miss."""

    def __init__(self, cache: Any) -> None:
        self._cache = cache

    def load_overload(self, signature: Any, context: Any) -> Any:
        payload = self._cache.load(context.codegen().magic_tuple())
        if payload is None:
            context.refresh()  # imports all that compiling needs, which takes 0.4 s
            return None
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # addresses, which hold in this process only
            self._cache.save(compiled.codegen.magic_tuple(), dumps(compiled._reduce()))


def c_function(function: Callable[..., Any], signature: tuple[Any, Any], cache: Any) -> Any:
    """Compiles it, or loads it from an `EntryCache`. The result has an `address`."""
    compiled: Any = CFunc(function, signature, {}, {"_nrt": False, "error_model": "numpy"})
    compiled._cache = _CacheHook(cache)
    compiled.compile()
    return compiled
