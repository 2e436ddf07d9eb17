"""A user's own subclass of `Algorithm`: which settings it has, and how it is built from them."""

import inspect
from dataclasses import fields, make_dataclass
from functools import cache
from inspect import Parameter
from typing import Any

import numpy as np

from simnas.algorithms.base import Algorithm
from simnas.algorithms.guard import guard
from simnas.algorithms.settings import Settings
from simnas.spaces.base import Space
from simnas.support.errors import InputError, excerpt
from simnas.support.users_code import is_plain, plain_text

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_ABILITIES = ("needs_replay", "takes_several_objectives", "takes_hints")  # These are no settings.
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def algorithm_class(thing: object) -> type[Algorithm]:
    """Return `thing` if it is a complete subclass of `Algorithm`, or else say what it lacks."""
    if isinstance(thing, Algorithm):
        name = type(thing).__name__
        raise InputError(f"give the class {name}, not an instance of it; each run makes its own")
    if not inspect.isclass(thing):
        raise InputError(
            'an algorithm is a name, a subclass of simnas.Algorithm or "file.py:Class", '
            f"not {excerpt(plain_text(thing))}"
        )
    if not issubclass(thing, Algorithm):
        raise InputError(f"{thing.__name__} is no algorithm; derive it from simnas.Algorithm")
    if missing := " and ".join(sorted(thing.__abstractmethods__)):
        raise InputError(f"{thing.__name__} lacks the method {missing}; write it")
    return thing


class OwnClass:
    """Reads a class's settings off its `__init__` and its attributes, and hands them back to it.

    `inherited` holds the settings of the built-in method that the class derives from, if any.
    """

    def __init__(self, cls: type[Algorithm], inherited: Settings | None) -> None:
        self._cls = cls
        parameters = _parameters(cls.__init__)
        kinds = {parameter.kind for parameter in parameters}
        names = {parameter.name for parameter in parameters}
        passes_on = "settings" in names or not kinds.isdisjoint(_VARIADIC)
        self._inherited = inherited if passes_on else None
        self._settings_by_name = "settings" in names or Parameter.VAR_KEYWORD in kinds
        self._attributes = _plain_attributes(cls)
        self._keywords = self._keyword_defaults()

    def settings(self) -> Settings:
        """Return all of the class's settings, with their defaults."""
        inherited = self._inherited or Settings()
        values = vars(inherited) | self._attributes | self._keywords
        added = tuple(name for name in values if name not in vars(inherited))
        if taken := [name for name in added if hasattr(inherited, name)]:
            raise InputError(f"{self._cls.__name__} cannot call a setting {taken[0]}; rename it")
        base: type = type(inherited)
        return _settings_class(base, added)(**values)

    def build(self, space: Space, rng: np.random.Generator, settings: Settings) -> Algorithm:
        """Make the algorithm. Its attributes are set first, so that `__init__` can use them."""
        algorithm = self._cls.__new__(self._cls)
        for name in self._attributes:
            if getattr(settings, name) != getattr(algorithm, name):
                setattr(algorithm, name, getattr(settings, name))
        arguments: list[Any] = [space, rng]
        keywords = {name: getattr(settings, name) for name in self._keywords}
        if self._inherited and self._settings_by_name:
            keywords["settings"] = settings
        elif self._inherited:
            arguments.append(settings)
        self._cls.__init__(algorithm, *arguments, **keywords)
        return guard(algorithm)

    def _keyword_defaults(self) -> dict[str, Any]:
        """Return the keywords of `__init__`, and of those to which it passes its `**keywords`."""
        defaults: dict[str, Any] = {}
        for base in self._cls.__mro__:
            if "__init__" not in vars(base) or base is object:
                continue
            parameters = _parameters(vars(base)["__init__"])
            for parameter in parameters:
                is_inherited = parameter.name == "settings" and self._inherited
                if parameter.kind in _VARIADIC or is_inherited:
                    continue
                if parameter.default is not Parameter.empty:
                    defaults.setdefault(parameter.name, parameter.default)
                elif parameter.name not in defaults:
                    raise InputError(
                        f"the parameter {parameter.name} of {base.__name__} is a setting, "
                        "so give it a default"
                    )
            if Parameter.VAR_KEYWORD not in {parameter.kind for parameter in parameters}:
                break
        return defaults


def _parameters(initialiser: Any) -> list[Parameter]:
    """Return the parameters of an `__init__` that follow self, space and rng."""
    parameters = list(inspect.signature(initialiser).parameters.values())
    leading = [parameter for parameter in parameters[:3] if parameter.kind in _POSITIONAL]
    takes_any = any(parameter.kind == Parameter.VAR_POSITIONAL for parameter in parameters)
    if len(leading) < 3 and not takes_any:
        raise InputError(f"{initialiser.__qualname__} must start with (self, space, rng)")
    return parameters[len(leading) :]


def _plain_attributes(cls: type) -> dict[str, Any]:
    """Return the public attributes of a class that are numbers, texts, truth values or None."""
    attributes: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        attributes |= vars(base)
    return {
        name: value
        for name, value in attributes.items()
        if name[0] != "_" and name not in _ABILITIES and is_plain(value)
    }


@cache
def _settings_class(base: type[Settings], added: tuple[str, ...]) -> type[Settings]:
    """Return `base` with further settings, which may have any value."""

    def check_inherited(settings: Settings) -> None:
        base(**{setting.name: getattr(settings, setting.name) for setting in fields(base)})

    namespace = {"__post_init__": check_inherited}
    return make_dataclass(
        "OwnSettings", added, bases=(base,), namespace=namespace, frozen=True, kw_only=True
    )
