"""A contender is a configuration that can be run: it holds the objects behind the names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product, starmap
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np

from simnas.algorithms.catalogue import choose_settings, for_budget, method, paper_settings
from simnas.algorithms.settings import Settings
from simnas.experiments.configurations import STOPPER, Configuration
from simnas.experiments.replay import check_stopper
from simnas.search.budget import Budget
from simnas.spaces.base import Space
from simnas.support.errors import InputError, unknown
from simnas.support.fingerprints import fingerprint
from simnas.support.sources import digest_of
from simnas.support.users_code import (
    load_object,
    names_a_file,
    plain_text,
    with_full_path,
)

Sweeps = Mapping[str, Any]
"""The value of each "ALGORITHM.SETTING", or a list of values that are all to be tried."""

MOST_CONTENDERS = 1000


@dataclass(frozen=True, eq=False)
class Contender:
    configuration: Configuration
    algorithm: Any
    """A name or a class, as `method` takes it."""
    changes: Mapping[str, Any]
    """The changed settings, with objects where the configuration has their texts."""

    @classmethod
    def of(cls, algorithm: Any, changes: Mapping[str, Any], scale_free: bool) -> "Contender":
        """Describe what a user asked for, together with a digest of any code of their own."""
        changes = {name: _unwrapped(value) for name, value in sorted(changes.items())}
        if changes.get(STOPPER) in (None, "none"):
            changes.pop(STOPPER, None)
        digests = [method(algorithm).code, *starmap(_digest_of_setting, changes.items())]
        configuration = Configuration(
            _name_of(algorithm),
            tuple((name, plain_text(value)) for name, value in changes.items()),
            scale_free=scale_free,
            followed=bool(changes) and not scale_free,
            code=digest_of(map(str.encode, digests)) if any(digests) else "",
        )
        return cls._with_full_paths(configuration, algorithm, changes)

    @classmethod
    def named(cls, configuration: Configuration) -> "Contender":
        """Return the contender of a configuration that consists of names and plain values."""
        changes = dict(configuration.changes)
        return cls._with_full_paths(configuration, configuration.algorithm, changes)

    @classmethod
    def _with_full_paths(
        cls, configuration: Configuration, algorithm: Any, changes: Mapping[str, Any]
    ) -> "Contender":
        changes = {name: with_full_path(value) for name, value in changes.items()}
        return cls(configuration, with_full_path(algorithm), changes)

    @property
    def label(self) -> str:
        """Its name for people, with the changed settings."""
        return self.configuration.labelled(method(self.algorithm).label)

    @property
    def stopper(self) -> Any:
        """A stopper's name or class, or None if every training runs to its end."""
        return self.changes.get(STOPPER)

    @property
    def _changed_settings(self) -> dict[str, Any]:
        return {name: value for name, value in self.changes.items() if name != STOPPER}

    def check_files(self) -> None:
        """Refuse to run a named file that is no longer the one that the runs are stored under."""
        parts = [self.algorithm, *self.changes.values()]
        if any(map(names_a_file, parts)) and all(part == plain_text(part) for part in parts):
            now = Contender.of(self.algorithm, self.changes, self.configuration.scale_free)
            if now.configuration.code != self.configuration.code:
                raise InputError(f"the file of {self.label} was edited while it ran; run again")

    def check(self, space: Space) -> None:
        """Refuse a change that is wrong, and warn of one that has no effect."""
        base = None if self.configuration.scale_free else "paper"
        choose_settings(self.algorithm, space, base, self._changed_settings)
        if self.stopper is not None:
            check_stopper(self.stopper, self.algorithm)

    def settings(self, space: Space, budget: Budget, encoder: str | None = None) -> Settings:
        """Return all of its settings. `encoder` takes the place of CATE's default one."""
        if self.stopper is not None and not budget.steps:
            raise InputError(
                f"{self.label} stops trainings early, so it needs a budget in steps; "
                "give simnas compare --steps 10x (steps= in Python)"
            )
        if self.configuration.scale_free:
            settings = choose_settings(self.algorithm, space, None, {})
        else:
            settings = paper_settings(self.algorithm, space.name)
        settings = for_budget(self.algorithm, settings, budget.seconds is not None)
        settings = settings.updated(self._changed_settings)
        if encoder and encoder_of(vars(settings)) == "small":
            return settings.updated({"encoder": encoder})
        return settings


def encoder_of(settings: Mapping[str, Any]) -> str | None:
    """Return the name or file of the CATE encoder that those settings really use, if any."""
    return settings.get("encoder") if settings.get("encoding") == "cate" else None


def swept(algorithms: Sequence[Any], sweeps: Sweeps, scale_free: bool) -> list[Contender]:
    """Return a contender for each algorithm and each combination of the values that it is given.

    An algorithm may be a pair, whose second part holds changes that apply to it alone.
    """
    contenders: dict[Configuration, Contender] = {}
    for entry in algorithms:
        algorithm, changes = _split(entry)
        own = {
            key.rpartition(".")[2]: values if isinstance(values, list | range) else [values]
            for key, values in sweeps.items()
            if _is_about(key, algorithm)
        }
        for values in product(*own.values()):
            chosen = dict(zip(own, values, strict=True))
            contender = Contender.of(algorithm, chosen | dict(changes), scale_free)
            contenders[contender.configuration] = contender
            if len(contenders) > MOST_CONTENDERS:
                raise InputError(f"a sweep may have {MOST_CONTENDERS:,} points; give fewer values")
    return list(contenders.values())


def check_sweeps(algorithms: Sequence[Any], sweeps: Sweeps) -> None:
    """Refuse a sweep that is empty, or that is about none of the algorithms."""
    algorithms = [_split(entry)[0] for entry in algorithms]
    for key, values in sweeps.items():
        if "." not in key:
            raise InputError(f"say whose setting {key} is, as in re.population")
        if isinstance(values, list | range) and not values:
            raise InputError(f"give {key} one value or more")
        if not any(_is_about(key, algorithm) for algorithm in algorithms):
            owner = key.rpartition(".")[0]
            raise unknown(f"algorithm in the setting {key}:", owner, map(_name_of, algorithms))


def _split(entry: Any) -> tuple[Any, Mapping[str, Any]]:
    """Return an entry's algorithm and its own changes. In "subo+auto", those are a stopper."""
    algorithm, changes = entry if isinstance(entry, tuple) else (entry, {})
    # A plus in a file's path comes before a slash or the colon, and starts no stopper.
    if isinstance(algorithm, str) and (parts := re.fullmatch(r"(.+)\+(\w*)", algorithm)):
        return parts[1], {STOPPER: parts[2], **changes}
    return algorithm, changes


def _is_about(key: str, algorithm: Any) -> bool:
    """Say whether "ALGORITHM.SETTING" names the algorithm, in full or by its class alone."""
    name = _name_of(algorithm).lower()
    return key.rpartition(".")[0].lower() in (name, name.rpartition(":")[2])


def _name_of(algorithm: Any) -> str:
    return algorithm if isinstance(algorithm, str) else getattr(algorithm, "__name__", "")


def _unwrapped(value: Any) -> Any:
    if isinstance(value, PathLike):
        return fspath(value)
    return value.item() if isinstance(value, np.generic) else value


def _digest_of_setting(name: str, value: Any) -> str:
    """Return a digest of the code or file that a value brings in, or "" if it brings in none."""
    names_a_model = name in ("predictor", STOPPER) and isinstance(value, str) and ":" in value
    if names_a_file(value) or names_a_model:
        return fingerprint(load_object(value))
    if isinstance(value, str) and value.endswith(".safetensors"):
        file = Path(value).expanduser()
        return digest_of([file.read_bytes()]) if file.is_file() else ""
    return fingerprint(value)
