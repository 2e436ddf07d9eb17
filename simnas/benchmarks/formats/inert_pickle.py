"""Gets at the data in a pickled booster. No class or function that it names is imported or run."""

import io
import pickle
from typing import Any

from simnas.support.errors import InputError, excerpt

# A pickled booster names no classes or functions but these.
_EXPECTED = {
    "xgboost.core.Booster",
    "lightgbm.basic.Booster",
    "builtins.bytearray",
    "builtins.dict",
    "builtins.list",
    "builtins.object",
    "builtins.set",
    "collections.defaultdict",
    "collections.OrderedDict",
    "copyreg._reconstructor",
    "numpy.dtype",
    "numpy.ndarray",
    "numpy.core.multiarray.scalar",
    "numpy.core.multiarray._reconstruct",
    "numpy._core.multiarray.scalar",
    "numpy._core.multiarray._reconstruct",
}


class Holder:
    """A holder stands in for whatever the pickle names, and only keeps what it is given."""

    name = ""
    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        """Drop the entry of a pickled dictionary subclass, since no tree is kept in one."""


class _InertUnpickler(pickle.Unpickler):
    """An unpickler that makes a `Holder` wherever the pickle asks for a class or a function."""

    def find_class(self, module: str, name: str) -> type[Holder]:
        if (path := f"{module}.{name}") not in _EXPECTED:
            raise InputError(
                f"its pickle names {excerpt(path)}, unlike a booster's. Nothing was run"
            )
        return type(name, (Holder,), {"name": path})


def read_inert(data: bytes) -> Any:
    """Return the pickle's plain data, with a `Holder` in place of every other object."""
    try:
        return _InertUnpickler(io.BytesIO(data)).load()
    except InputError:
        raise
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise InputError(f"it is truncated, or not a pickle ({error})") from None
