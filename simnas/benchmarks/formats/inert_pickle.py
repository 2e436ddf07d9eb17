"""Gets at the data in a pickle. No class or function that it names is imported or run."""

import io
import pickle
from typing import Any, NamedTuple

import numpy as np

from simnas.support.errors import InputError, excerpt


class Expected(NamedTuple):
    """The classes and functions that one kind of pickle names. Any other gets it refused."""

    whose: str
    names: frozenset[str]
    packages: frozenset[str] = frozenset()
    """Anything in these packages is expected too."""


_BOOSTER_NAMES = {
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
_BOOSTER = Expected("a booster's", frozenset(_BOOSTER_NAMES))
_NUMPY_SCALARS = ("numpy.core.multiarray.scalar", "numpy._core.multiarray.scalar")
_NUMPY_NUMBERS = ("f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8")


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
        """Drop the entry of a pickled dictionary subclass, since no data is kept in one."""


class _InertUnpickler(pickle.Unpickler):
    """An unpickler that makes a `Holder` wherever the pickle asks for a class or a function."""

    def __init__(self, stream: io.BufferedIOBase, expected: Expected) -> None:
        super().__init__(stream)
        self._expected = expected

    def find_class(self, module: str, name: str) -> type:
        path, package = f"{module}.{name}", module.partition(".")[0]
        if path not in self._expected.names and package not in self._expected.packages:
            raise InputError(
                f"its pickle names {excerpt(path)}, unlike {self._expected.whose}. Nothing was run"
            )
        # Each class is made anew, because a pickle can set attributes of what it is handed.
        if path == "collections.OrderedDict":
            return type(name, (dict,), {})
        return type(name, (Holder,), {"name": path})


def read_inert(data: bytes) -> Any:
    """Return what `load_inert` makes of a pickled booster, or of a pickle of plain data."""
    return load_inert(io.BytesIO(data), _BOOSTER)


def load_inert(stream: io.BufferedIOBase, expected: Expected) -> Any:
    """Return the pickle's plain data, with a `Holder` in place of every other object.

    An `OrderedDict` counts as plain data, and becomes a dictionary.
    """
    try:
        return _InertUnpickler(stream, expected).load()
    except InputError:
        raise
    except MemoryError:
        raise InputError("it is damaged, or too large for this machine's memory") from None
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise InputError(f"it is truncated, or not a pickle ({error})") from None


def number_in(value: Any) -> float:
    """Return a number, or the one in the `Holder` of a NumPy scalar. Else raise a TypeError."""
    if isinstance(value, float | int | np.number):
        return float(value)
    if isinstance(value, Holder) and value.name in _NUMPY_SCALARS:
        dtype, raw = value.arguments
        code, *_ = dtype.arguments
        _version, byte_order, *_ = dtype.state
        if code in _NUMPY_NUMBERS:
            return float(np.frombuffer(raw, np.dtype(code).newbyteorder(byte_order)).item())
    raise TypeError(f"a {type(value).__name__} stands where a number belongs")
