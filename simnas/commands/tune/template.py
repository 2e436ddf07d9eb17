"""A script's command, with placeholders such as `{rate}` for the values of a cell."""

import json
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from simnas.commands.tune.config_file import ConfigFile
from simnas.commands.tune.delivery import deciding_names
from simnas.search.executors.scripts.executor import Command
from simnas.search.state.trial import Trial
from simnas.spaces.parameters.choice import Choice
from simnas.spaces.parameters.parameter import Parameter
from simnas.support.errors import InputError, excerpt, unknown

TRIAL, FOLDER, SEED, CONFIG = _BUILT_IN = ("trial", "folder", "seed", "config")
"""These placeholders describe the trial itself, unless a parameter has that name."""

_BRACED = re.compile(r"(\{[^{}]*\})")
# JSON never has "{{", but often "}}". So only an argument with the first has braces escaped.
_ESCAPED_OR_BRACED = re.compile(r"(\{\{|\}\}|\{[^{}]*\})")
_LIKE_A_NAME = re.compile(r"\s*(--|\*)?[^\W\d][\w.-]*\s*")


class _Value(NamedTuple):
    """`{name}`, which stands for the parameter's value."""

    name: str


class _Switch(NamedTuple):
    """`{--name}`, which stands for `--name` if the parameter is true, and else for nothing."""

    name: str


class _Items(NamedTuple):
    """`{*name}`, which stands for an argument for each item of a list."""

    name: str


_Piece = str | _Value | _Switch | _Items


class Template:
    """A command that is checked against the parameters. Each argument stays one argument."""

    def __init__(
        self,
        command: Sequence[str],
        parameters: Mapping[str, Parameter],
        config: Path | None = None,
    ) -> None:
        self._arguments = [_pieces(argument, parameters) for argument in command]
        _check_program(command[0], self._arguments[0])
        named = {name for pieces in self._arguments for name in _names_in(pieces)}
        self._built_in = (named & set(_BUILT_IN)) - set(parameters)
        _check_config(config, CONFIG in self._built_in, parameters)
        self._config = ConfigFile(config, parameters) if config else None
        if self._config:
            deciding = deciding_names(parameters)
            self._config.require([name for name in parameters if name not in named | deciding])
            named |= self._config.keys_of.keys()
        self.unnamed = [name for name in parameters if name not in named]
        """The parameters that have neither a placeholder nor an entry in the configuration."""

    def command_of(self, trial: Trial) -> Command:
        """Return a trial's command, and make the folder and the configuration that it names."""
        assert trial.folder is not None
        self._prepare(trial.cell, trial.folder)
        words = self.filled(trial.cell, trial.number, trial.seed, trial.folder)
        variables = {"SIMNAS_CELL": as_json(dict(trial.cell)), "SIMNAS_TRIAL": str(trial.number)}
        return Command(words, variables, self._config.settings if self._config else ())

    def command_to_repeat(self, trial: Trial, out: Path) -> list[str]:
        """Return a command that trains an ended trial's cell again.

        It has a folder of its own in `out`, or it would resume or replace the trial's checkpoints.
        """
        folder = out / "repeats" / ("new" if trial.number is None else str(trial.number))
        self._prepare(trial.cell, folder)
        return self.filled(trial.cell, folder.name, trial.seed, folder)

    def _prepare(self, cell: Mapping[str, Any], folder: Path) -> None:
        if self._built_in & {FOLDER, CONFIG}:
            folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(exist_ok=True)
        if self._config:
            self._config.write(cell, folder)

    def filled(
        self,
        cell: Mapping[str, Any],
        number: int | str | None,
        seed: int = 0,
        folder: Path = Path(),
    ) -> list[str]:
        """Return the command of a trial, without the arguments of its inactive parameters."""
        folder = folder.absolute()  # A script may change its working folder, as Hydra does.
        config = self._config.copy_in(folder) if self._config else None
        own = {TRIAL: number, FOLDER: folder, SEED: seed, CONFIG: config}
        values = {name: own[name] for name in self._built_in} | dict(cell)
        command: list[str] = []
        for previous, pieces in zip([[], *self._arguments], self._arguments, strict=False):
            if all(_is_given(piece, values) for piece in pieces):
                command += _words(pieces, values)
            elif _is_option(previous) and _is_operand(pieces):
                command.pop()
        return command


def as_json(value: Any) -> str:
    """Return a cell or one of its values as JSON. A cell of a built-in space is its text."""
    return json.dumps(value, default=str)


def _check_config(config: Path | None, is_named: bool, parameters: Mapping[str, Parameter]) -> None:
    if is_named and not config:
        raise InputError("{config} stands for a copy of a file; name that with --config base.yaml")
    if config and CONFIG in parameters:
        raise InputError("--config needs {config}, which a parameter has taken; rename that one")
    if config and not is_named:
        raise InputError(
            f"the script would not get its copy of {config}; put {{config}} in the command, "
            "where the script takes that file"
        )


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
    if len(pieces) > 1 and any(isinstance(piece, _Items) for piece in pieces):
        raise InputError(f"the list's items in {excerpt(argument)} must be arguments of their own")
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
    if inside in parameters or inside in _BUILT_IN:
        return _Value(inside)
    if (name := inside.removeprefix("*")) in parameters:
        if not _has_only(list, parameters[name]):
            raise InputError(
                f"{braced} needs lists, like {name} = [[64], [64, 32]]; or write {{{name}}}"
            )
        return _Items(name)
    if (name := inside.removeprefix("--")) in parameters:
        if not _has_only(bool, parameters[name]):
            raise InputError(f"{braced} needs {name} = [true, false]; or write --{name} {{{name}}}")
        return _Switch(name)
    if (name := re.split("[:!]", inside)[0]) in parameters:
        raise InputError(f"{braced} has a format, but a value is passed whole; write {{{name}}}")
    if _LIKE_A_NAME.fullmatch(inside):
        error = unknown("placeholder", inside, dict.fromkeys([*parameters, *_BUILT_IN]))
        raise InputError(f"{error} For the text {braced} itself, write {{{braced}}}")
    return braced


def _has_only(kind: type, parameter: Parameter) -> bool:
    return isinstance(parameter, Choice) and all(type(each) is kind for each in parameter.options)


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
    return isinstance(first, _Value | _Items)


def _words(pieces: list[_Piece], values: Mapping[str, Any]) -> list[str]:
    if pieces and isinstance(pieces[0], _Items):
        return [_spelt(item) for item in values[pieces[0].name]]
    return [_filled(pieces, values)]


def _filled(pieces: list[_Piece], values: Mapping[str, Any]) -> str:
    return "".join(_text(piece, values) for piece in pieces)


def _text(piece: _Piece, values: Mapping[str, Any]) -> str:
    if isinstance(piece, str):
        return piece
    if isinstance(piece, _Switch):
        return f"--{piece.name}"
    return _spelt(values[piece.name])


def _spelt(value: Any) -> str:
    return as_json(value) if isinstance(value, bool | list | dict) else str(value)
