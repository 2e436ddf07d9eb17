"""The methods of a comparison: configurations, with the objects behind their names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product, starmap
from os import PathLike, fspath
from typing import Any

import numpy as np

from simnas.algorithms import catalogue
from simnas.algorithms.catalogue import choose_settings, for_budget, paper_settings
from simnas.algorithms.settings import Settings
from simnas.experiments.configurations import STOPPER, Configuration
from simnas.experiments.replay import check_stopper
from simnas.search.budget import Budget
from simnas.spaces.base import Space
from simnas.support.errors import InputError, unknown
from simnas.support.files import expanded
from simnas.support.fingerprints import fingerprint
from simnas.support.masking import masked_setting
from simnas.support.sources import digest_of
from simnas.support.users_code import load_object, names_a_file, plain_text, with_full_path

Sweeps = Mapping[str, Any]
"""The value of each "ALGORITHM.SETTING", or a list of values that are all to be tried."""

MOST_METHODS = 1000


@dataclass(frozen=True, eq=False)
class ComparedMethod:
    configuration: Configuration
    algorithm: Any
    """A name or a class, as `catalogue.method` takes it."""
    changes: Mapping[str, Any]
    """The changed settings, with objects where the configuration has their texts."""

    @classmethod
    def of(cls, algorithm: Any, changes: Mapping[str, Any], scale_free: bool) -> "ComparedMethod":
        """Describe what a user asked for, together with a digest of any code of their own."""
        changes = {name: _unwrapped(value) for name, value in sorted(changes.items())}
        if changes.get(STOPPER) in (None, "none"):
            changes.pop(STOPPER, None)
        digests = [catalogue.method(algorithm).code, *starmap(_digest_of_setting, changes.items())]
        texts = {name: masked_setting(name, plain_text(value)) for name, value in changes.items()}
        configuration = Configuration(
            _name_of(algorithm),
            tuple(texts.items()),
            scale_free=scale_free,
            followed=bool(changes) and not scale_free,
            code=digest_of(map(str.encode, digests)) if any(digests) else "",
        )
        return cls._with_full_paths(configuration, algorithm, changes)

    @classmethod
    def named(cls, configuration: Configuration) -> "ComparedMethod":
        """Return the method of a configuration that consists of names and plain values."""
        changes = dict(configuration.changes)
        return cls._with_full_paths(configuration, configuration.algorithm, changes)

    @classmethod
    def _with_full_paths(
        cls, configuration: Configuration, algorithm: Any, changes: Mapping[str, Any]
    ) -> "ComparedMethod":
        changes = {name: with_full_path(value) for name, value in changes.items()}
        return cls(configuration, with_full_path(algorithm), changes)

    @property
    def label(self) -> str:
        """Its name for people, with the changed settings."""
        return self.configuration.labelled(catalogue.method(self.algorithm).label)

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
            now, again = (
                ComparedMethod.of(self.algorithm, self.changes, self.configuration.scale_free)
                for _ in range(2)
            )
            # A closure gets a new digest each time, which tells nothing about its file.
            if now.configuration.code == again.configuration.code != self.configuration.code:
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


def swept(algorithms: Sequence[Any], sweeps: Sweeps, scale_free: bool) -> list[ComparedMethod]:
    """Return a method for each algorithm and each combination of the values that it is given.

    An algorithm may be a pair, whose second part holds changes that apply to it alone.
    """
    methods: dict[Configuration, ComparedMethod] = {}
    for entry in algorithms:
        algorithm, changes = _split(entry)
        own = {
            key.rpartition(".")[2]: values if isinstance(values, list | range) else [values]
            for key, values in sweeps.items()
            if _is_about(key, algorithm)
        }
        for values in product(*own.values()):
            chosen = dict(zip(own, values, strict=True))
            method = ComparedMethod.of(algorithm, chosen | dict(changes), scale_free)
            methods[method.configuration] = method
            if len(methods) > MOST_METHODS:
                raise InputError(f"a sweep may have {MOST_METHODS:,} points; give fewer values")
    return list(methods.values())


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
    """Return a digest of the code, file or secret that a value brings in, if there is any."""
    names_a_model = name in ("predictor", STOPPER) and isinstance(value, str) and ":" in value
    if names_a_file(value) or names_a_model:
        return fingerprint(load_object(value))
    if isinstance(value, str) and value.endswith(".safetensors"):
        file = expanded(value)
        return digest_of([file.read_bytes()]) if file.is_file() else ""
    if isinstance(value, str) and masked_setting(name, value) != value:
        return digest_of([ascii(value).encode()])  # Its mask would not tell it from another.
    return fingerprint(value)
