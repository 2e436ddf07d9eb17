"""Gets at the data in a pickled booster. No class or function that it names is imported or run."""

import io
import pickle
from typing import Any

from simnas.support.errors import InputError, excerpt

_NUMPY = ("numpy.core.multiarray", "numpy._core.multiarray")
_EXPECTED = {
    *("xgboost.core.Booster", "lightgbm.basic.Booster"),
    *("collections.defaultdict", "collections.OrderedDict", "copyreg._reconstructor"),
    *(f"builtins.{name}" for name in ("bytearray", "dict", "list", "set", "object")),
    *("numpy.dtype", "numpy.ndarray"),
    *(f"{module}.{name}" for module in _NUMPY for name in ("scalar", "_reconstruct")),
}


class Holder:
    """Stands in for whatever the pickle names, and only keeps what it is given."""

    name = ""
    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        pass


class _InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[Holder]:
        if (path := f"{module}.{name}") not in _EXPECTED:
            raise InputError(
                f"its pickle names {excerpt(path)}, unlike a booster's. Nothing was run"
            )
        return type(name, (Holder,), {"name": path})


def read_inert(data: bytes) -> Any:
    try:
        return _InertUnpickler(io.BytesIO(data)).load()
    except InputError:
        raise
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise InputError(f"it is truncated, or not a pickle ({error})") from None
