"""The error that bad input raises, and the wording that its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec
from numbers import Integral

# These are the modules that each optional extra of the package installs.
_EXTRAS = {
    "torch": ("torch", "PIL"),
    "dask": ("distributed",),
    "optuna": ("optuna",),
    "onnx": ("onnx", "onnxscript", "onnxruntime"),
}


class InputError(ValueError):
    """A file, name or number that simnas cannot use. The message gives the cause and the mend."""


class ContractError(AssertionError):
    """An algorithm or a space breaks a rule. The message gives the rule and the mend."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """Return the error for a name that is not known. It lists the known ones, and the closest."""
    names = list(known)
    close = get_close_matches(str(name), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"unknown {kind} {excerpt(name)}; choose from {', '.join(names)}.{hint}")


def require_extra(extra: str, purpose: str) -> None:
    """Refuse to go on if an optional extra is not installed. `purpose` names what needs it."""
    if missing := [module for module in _EXTRAS[extra] if find_spec(module) is None]:
        raise InputError(f"{purpose} needs {missing[0]}; in the clone, pip install '.[{extra}]'")


def check_seed(seed: object) -> None:
    if not (isinstance(seed, Integral) and int(seed) >= 0):
        raise InputError(f"the seed must be a whole number from 0, not {seed!r}")


def excerpt(text: object, length: int = 140) -> str:
    """Return a user's text in quotes, cut short enough for a message."""
    whole = str(text)
    return repr(whole if len(whole) <= length else whole[:length] + "...")


def inert(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
