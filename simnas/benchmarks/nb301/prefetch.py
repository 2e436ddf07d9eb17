"""The processor's instruction to fetch a cache line ahead of its use, which Numba lacks."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

# These are LLVM's words for a fetch that is for reading, into all caches, and of data.
_FOR_READING, _ALL_CACHES, _OF_DATA = 0, 3, 1


def prefetch(array: NDArray[Any], index: Any) -> None:
    """Start to fetch an item of a contiguous array. This does something only in a kernel."""


@intrinsic
def _llvm_prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        items = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(items, [arguments[1]]), ir.IntType(8).as_pointer())
        hints = [ir.IntType(32)(hint) for hint in (_FOR_READING, _ALL_CACHES, _OF_DATA)]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *hints)])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, *hints])

    return types.void(array, types.uint64), generate


@overload(prefetch, strict=False)
def _compiled_prefetch(array: Any, index: Any) -> Callable[[Any, Any], Any]:
    # Numba supplies the typing context.
    return lambda array, index: _llvm_prefetch(array, index)  # type: ignore[call-arg]
