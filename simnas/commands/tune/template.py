"""A script's command, with placeholders such as `{rate}` for the values of a cell."""

import json
import re
import shutil
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from simnas.spaces.parameters.choice import Choice
from simnas.spaces.parameters.parameter import Parameter
from simnas.support.errors import InputError, excerpt, unknown

TRIAL = "trial"
"""The placeholder for a trial's number, unless a parameter has this name."""

_BRACED = re.compile(r"(\{[^{}]*\})")
# JSON never has "{{", but often "}}". So only an argument with the first has braces escaped.
_ESCAPED_OR_BRACED = re.compile(r"(\{\{|\}\}|\{[^{}]*\})")
_LIKE_A_NAME = re.compile(r"\s*(--)?[^\W\d][\w.-]*\s*")


class _Value(NamedTuple):
    """`{name}`, which stands for the parameter's value."""

    name: str


class _Switch(NamedTuple):
    """`{--name}`, which stands for `--name` if the parameter is true, and else for nothing."""

    name: str


_Piece = str | _Value | _Switch


class Template:
    """A command that is checked against the parameters. Each argument stays one argument."""

    def __init__(self, command: Sequence[str], parameters: Mapping[str, Parameter]) -> None:
        self._arguments = [_pieces(argument, parameters) for argument in command]
        _check_program(command[0], self._arguments[0])
        named = {name for pieces in self._arguments for name in _names_in(pieces)}
        self.unnamed = [name for name in parameters if name not in named]
        """The parameters that have no placeholder."""

    def filled(self, cell: Mapping[str, Any], number: int | str | None) -> list[str]:
        """Return the command of a trial, without the arguments of its inactive parameters."""
        values = {TRIAL: number, **cell}
        command: list[str] = []
        for previous, pieces in zip([[], *self._arguments], self._arguments, strict=False):
            if all(_is_given(piece, values) for piece in pieces):
                command.append(_filled(pieces, values))
            elif _is_option(previous) and _is_operand(pieces):
                command.pop()
        return command


def as_json(value: Any) -> str:
    """Return a cell or one of its values as JSON. A cell of a built-in space is its text."""
    return json.dumps(value, default=str)


def _check_program(argument: str, pieces: list[_Piece]) -> None:
    """Refuse a program that is not there. One that a parameter names can only fail its trial."""
    if _names_in(pieces) and " " not in argument:
        return
    if _names_in(pieces) or not shutil.which(_filled(pieces, {})):
        raise InputError(
            f"there is no program {excerpt(argument)} to run. Give each word of the command as "
            "an argument of its own, and put python before a Python script"
        )


def _pieces(argument: str, parameters: Mapping[str, Parameter]) -> list[_Piece]:
    parts = (_ESCAPED_OR_BRACED if "{{" in argument else _BRACED).split(argument)
    # Splitting puts what the pattern matched at the odd places.
    pieces = [_piece(part, parameters) if at % 2 else part for at, part in enumerate(parts) if part]
    if len(pieces) > 1 and any(isinstance(piece, _Switch) for piece in pieces):
        raise InputError(f"the switch in {excerpt(argument)} must be an argument of its own")
    conditions = [parameters[name].when or {} for name in _names_in(pieces) if name in parameters]
    if any(condition != conditions[0] for condition in conditions):
        raise InputError(
            f"{excerpt(argument)} joins parameters that are not always active together; "
            "give each an argument of its own, or read them from SIMNAS_CELL"
        )
    return pieces


def _piece(braced: str, parameters: Mapping[str, Parameter]) -> _Piece:
    if braced in ("{{", "}}"):
        return braced[0]
    inside = braced[1:-1]
    if inside in parameters or inside == TRIAL:
        return _Value(inside)
    if (name := inside.removeprefix("--")) in parameters:
        if not _is_boolean(parameters[name]):
            raise InputError(f"{braced} needs {name} = [true, false]; or write --{name} {{{name}}}")
        return _Switch(name)
    if (name := re.split("[:!]", inside)[0]) in parameters:
        raise InputError(f"{braced} has a format, but a value is passed whole; write {{{name}}}")
    if _LIKE_A_NAME.fullmatch(inside):
        error = unknown("placeholder", inside, [*parameters, TRIAL])
        raise InputError(f"{error} For the text {braced} itself, write {{{braced}}}")
    return braced


def _is_boolean(parameter: Parameter) -> bool:
    return isinstance(parameter, Choice) and all(type(each) is bool for each in parameter.options)


def _names_in(pieces: list[_Piece]) -> list[str]:
    return [piece.name for piece in pieces if not isinstance(piece, str)]


def _is_given(piece: _Piece, values: Mapping[str, Any]) -> bool:
    if isinstance(piece, _Switch):
        return values.get(piece.name, False)
    return isinstance(piece, str) or piece.name in values


def _is_option(pieces: list[_Piece]) -> bool:
    """Say whether an argument is like `--momentum`, which waits for a value."""
    return not _names_in(pieces) and bool(re.fullmatch(r"--?\w[^=]*", _filled(pieces, {})))


def _is_operand(pieces: list[_Piece]) -> bool:
    """Say whether an argument is a value alone, and not like `--rate={rate}` or `rate={rate}`."""
    first = pieces[0]
    if isinstance(first, str):
        return not first.startswith("-") and "=" not in first
    return isinstance(first, _Value)


def _filled(pieces: list[_Piece], values: Mapping[str, Any]) -> str:
    return "".join(_text(piece, values) for piece in pieces)


def _text(piece: _Piece, values: Mapping[str, Any]) -> str:
    if isinstance(piece, str):
        return piece
    if isinstance(piece, _Switch):
        return f"--{piece.name}"
    value = values[piece.name]
    return as_json(value) if isinstance(value, bool | list | dict) else str(value)
