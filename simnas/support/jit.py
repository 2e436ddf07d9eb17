"""The decorators of kernels: `numba.njit`, with a disk cache that cannot go stale."""

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher

from simnas.support.kernel_folder import kernel_folder
from simnas.support.private_folders import is_private, make_private
from simnas.support.sources import digest_of, source_text

Function = TypeVar("Function", bound=Callable[..., object])

_CONFIG = vars(numba.config)
_FOLDER = kernel_folder(_CONFIG["CACHE_DIR"], bool(_CONFIG["BOUNDSCHECK"]))
# No kernel is passed as a C function, and compiling is quicker without that wrapper.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Have a function compiled at its first call, or loaded from the disk if it has been before.

    Numba's fastmath stays off, since it breaks tests for NaN and changes ties.
    """
    return _compiled(function, _OPTIONS)


def lean_kernel(function: Function) -> Function:
    """Do the same for a function that neither makes nor returns an array.

    It then counts no references to its arrays, so it is quicker to compile and to call.
    """
    return _compiled(function, _OPTIONS | {"_nrt": False})


def _compiled(function: Function, options: dict[str, Any]) -> Function:
    compiled: Any = numba.njit(**options)(function)
    if isinstance(compiled, Dispatcher):  # NUMBA_DISABLE_JIT leaves it a function.
        vars(compiled)["get_call_template"] = partial(_template_for_any_constant, compiled)
        if _FOLDER:
            vars(compiled)["_cache"] = _KernelCache(function, _FOLDER)
    return cast(Function, compiled)


def _template_for_any_constant(compiled: Dispatcher, arguments: Any, keywords: Any) -> Any:
    """Type a call from another kernel. Numba would compile it anew for each constant passed."""
    plain = tuple(map(numba.types.unliteral, arguments))
    return Dispatcher.get_call_template(compiled, plain, keywords)


def nothing_is_compiled() -> bool:
    """Return whether kernels are kept on the disk, and there is none yet."""
    return _FOLDER is not None and not any(_FOLDER.glob("*.nbi"))


class _KernelCache(FunctionCache):
    """Numba's cache of one kernel, in files with short names that lie directly in `folder`.

    The folder may be removed at any time, so it is checked at each use.
    """

    def __init__(self, function: Callable[..., object], folder: Path) -> None:
        self._folder = folder
        self._py_func = function
        self._name = repr(function)
        self._cache_path = str(folder)
        # One file that is imported under two names must not share its kernels, nor two Pythons.
        identity = f"{function.__module__} {function.__qualname__} {sys.implementation.cache_tag}"
        stamp = digest_of([source_text(Path(inspect.getfile(function)))])
        self._cache_file = IndexDataCacheFile(str(folder), digest_of([identity.encode()]), stamp)

    def _load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        if not is_private(self._folder):
            return None
        stored = self._cache_file.load(self._index_key(signature, context.codegen()))
        return None if stored is None else CompileResult._rebuild(context, *stored)

    def _save_overload(self, signature: Any, compiled: Any) -> None:
        # Code that holds addresses of this process is of no use to another.
        if compiled.library.has_dynamic_globals or not make_private(self._folder):
            return
        # A full disk only costs a later process the compiling. The lock is there since two
        # processes that saved two signatures at once could give both the same file.
        with suppress(OSError), FileLock(self._folder / "saving.lock"):
            self._cache_file.save(self._index_key(signature, compiled.codegen), compiled._reduce())
