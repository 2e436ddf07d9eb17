"""Reads a `ParameterSpace` from a TOML file, which has an entry for each parameter."""

import json
import tomllib
from pathlib import Path
from typing import Any

import msgspec

from simnas.spaces import get_space
from simnas.spaces.parameters.choice import Choice
from simnas.spaces.parameters.parameter import Parameter
from simnas.spaces.parameters.part import Part
from simnas.spaces.parameters.ranges import Float, Int
from simnas.spaces.parameters.space import ParameterSpace
from simnas.support.decoding import read_text
from simnas.support.errors import InputError, excerpt

_MOST_BYTES = 2**22


class _Entry(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    when: dict[str, Any] | None = None
    default: Any = ...

    def parameter(self) -> Parameter:
        raise NotImplementedError


class _Range(_Entry):
    low: int | float
    high: int | float
    log: bool = False
    step: int | float | None = None

    def parameter(self) -> Parameter:
        low, high, step = self.low, self.high, 1 if self.step is None else self.step
        if isinstance(low, int) and isinstance(high, int) and isinstance(step, int):
            if (low, high, self.step) == (0, 1, None):
                raise InputError(
                    "0 to 1 is ambiguous; write high = 1.0 for the numbers between, or step = 1 "
                    "for 0 and 1 alone"
                )
            return Int(low, high, log=self.log, step=step, when=self.when, default=self.default)
        return Float(low, high, log=self.log, step=self.step, when=self.when, default=self.default)


class _Options(_Entry):
    options: list[Any]
    ordered: bool | None = None

    def parameter(self) -> Parameter:
        try:
            text = json.dumps(self.options, allow_nan=False)
        except (TypeError, ValueError):
            raise InputError("a script cannot get a date, nan or inf; put it in quotes") from None
        if any(isinstance(option, str) and "\0" in option for option in self.options):
            raise InputError(f"a command cannot hold the null character in {excerpt(text)}")
        return Choice(self.options, ordered=self.ordered, when=self.when, default=self.default)


class _BuiltIn(_Entry):
    space: str | int

    def parameter(self) -> Parameter:
        return Part(get_space(self.space), when=self.when, default=self.default)


_KIND_WITH_KEY = {"low": _Range, "high": _Range, "options": _Options, "space": _BuiltIn}


def read_space(path: Path) -> ParameterSpace:
    """Read the space in a file. An error names the file, and the entry or the line."""
    parameters = {}
    for name, entry in _entries(path).items():
        try:
            parameters[name] = _parameter(name, entry)
        except (InputError, msgspec.ValidationError) as error:
            raise InputError(f"{path}: the entry {name} is wrong: {error}") from None
    if not parameters:
        raise InputError(f"{path} has no parameter; add one, like depth = {{low = 1, high = 8}}")
    try:
        return ParameterSpace(parameters)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _entries(path: Path) -> dict[str, Any]:
    if path.is_file() and path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path} is over {_MOST_BYTES // 2**20} MB, which no space's file is")
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        last_line = text.rstrip().rpartition("\n")[2]
        # Before Python 3.14 the error has its line's number only in its text.
        number = str(error).rpartition("at line ")[2].partition(",")[0]
        line = text.split("\n")[int(number) - 1] if number.isdecimal() else last_line
        raise InputError(
            f"{path} is not TOML: {error}, in {excerpt(line.strip())}. docs/tune.md has the format"
        ) from None


def _parameter(name: str, entry: Any) -> Parameter:
    if not isinstance(entry, dict):
        return _Options(entry if isinstance(entry, list) else [entry]).parameter()
    for key, kind in _KIND_WITH_KEY.items():
        if key in entry:
            return msgspec.convert(entry, kind).parameter()
    message = f"it needs low and high, options, or space, but has {', '.join(entry) or 'no key'}"
    for key, value in entry.items():
        if key not in ("when", "default") and isinstance(value, dict | list):
            raise InputError(f'{message}. A name with a dot goes in quotes, like "{name}.{key}"')
    raise InputError(message)
