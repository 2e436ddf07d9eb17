"""Stored runs: versioned, written whole or not at all, and kept apart by experiment.

DIR/runs/plan.json                                  what the last command drew
DIR/runs/outputs.json                               the files drawn from its experiments
DIR/runs/EXPERIMENT/CONFIGURATION/FIRST-LAST.runs   the runs of those seeds
DIR/runs/EXPERIMENT/NAME.study                      what a study measured
"""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from configurations import Configuration
from errors import InputError
from experiments import Experiment, configurations_for
from files import replacing
from runner import Run

FORMAT_VERSION = 1

Content = TypeVar("Content")


@dataclass(frozen=True)
class Plan:
    """What a command draws."""

    experiments: list[Experiment]
    figures: list[str]
    algorithms: list[str] | None

    def configurations(self, experiment: Experiment) -> list[Configuration]:
        lists = (
            configurations_for(name, experiment.space, self.algorithms) for name in self.figures
        )
        return list(dict.fromkeys(item for items in lists for item in items))


class Store:
    def __init__(self, out: Path) -> None:
        self.out, self._root = out, out / "runs"

    def save_plan(self, plan: Plan) -> None:
        _save(self._root / "plan.json", plan)

    def has_plan(self) -> bool:
        return (self._root / "plan.json").exists()

    def plan(self) -> Plan:
        if not self.has_plan():
            raise InputError(f"{self.out} holds no stored runs; run the command without --redraw")
        return _load(self._root / "plan.json", Plan)

    def add_outputs(self, names: Collection[str]) -> None:
        """Note the files that were drawn, so that only those are ever removed."""
        _save(self._root / "outputs.json", sorted({*self._outputs(), *names}))

    def remove_outputs(self) -> None:
        for name in self._outputs():
            (self.out / Path(name).name).unlink(missing_ok=True)
        _save(self._root / "outputs.json", [])

    def _outputs(self) -> list[str]:
        path = self._root / "outputs.json"
        return _load(path, list[str]) if path.exists() else []

    def save_runs(
        self, experiment: Experiment, configuration: Configuration, runs: list[Run]
    ) -> None:
        """Their seeds must be consecutive."""
        name = f"{runs[0].seed}-{runs[-1].seed}.runs"
        _save(self._folder(experiment, configuration) / name, runs)

    def seeds(self, experiment: Experiment, configuration: Configuration) -> set[int]:
        return {seed for seeds, _ in self._files(experiment, configuration) for seed in seeds}

    def runs(
        self, experiment: Experiment, configuration: Configuration, seeds: Collection[int]
    ) -> list[Run]:
        """The stored runs of those seeds, in order."""
        wanted, found = set(seeds), {}
        for stored, path in self._files(experiment, configuration):
            if not wanted.isdisjoint(stored):
                found.update({run.seed: run for run in _load(path, list[Run])})
        if missing := wanted - found.keys():
            raise InputError(
                f"{self.out} has no run of {configuration.algorithm} with seed {min(missing)}; "
                "run the command without --redraw"
            )
        return [found[seed] for seed in sorted(wanted)]

    def save_study(self, experiment: Experiment, name: str, study: object) -> None:
        _save(self._folder(experiment) / f"{name}.study", study)

    def has_study(self, experiment: Experiment, name: str) -> bool:
        return (self._folder(experiment) / f"{name}.study").exists()

    def study(self, experiment: Experiment, name: str, kind: type[Content]) -> Content:
        if not self.has_study(experiment, name):
            raise InputError(f"{self.out} has no {name} study; run the command without --redraw")
        return _load(self._folder(experiment) / f"{name}.study", kind)

    def _folder(self, experiment: Experiment, configuration: Configuration | None = None) -> Path:
        # By content, so that neither a data file's name nor a later field changes the folder.
        facts = (experiment.source.digest, str(experiment.budget), experiment.noise_free)
        digest = hashlib.sha256(msgspec.json.encode([*facts, experiment.code])).hexdigest()
        folder = self._root / f"{experiment.space}-{digest[:16]}"
        if configuration is None:
            return folder
        changes = (f"{name}={value}".replace("/", "") for name, value in configuration.changes)
        return folder / ",".join(
            [configuration.algorithm, *changes, *["repeats"] * configuration.pays_repeats]
        )

    def _files(
        self, experiment: Experiment, configuration: Configuration
    ) -> Iterator[tuple[range, Path]]:
        for path in sorted(self._folder(experiment, configuration).glob("*-*.runs")):
            first, _, last = path.stem.partition("-")
            if first.isdigit() and last.isdigit():
                yield range(int(first), int(last) + 1), path


class _Envelope(msgspec.Struct):
    version: int
    content: msgspec.Raw


def _codec(path: Path) -> Any:
    return msgspec.json if path.suffix == ".json" else msgspec.msgpack


def _save(path: Path, content: object) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(_codec(path).encode({"version": FORMAT_VERSION, "content": content}))


def _load(path: Path, kind: type[Content]) -> Content:
    try:
        envelope = _codec(path).decode(path.read_bytes(), type=_Envelope)
        if envelope.version > FORMAT_VERSION:
            raise InputError(f"{path} was written by a later simnas; upgrade to open it")
        return _codec(path).decode(envelope.content, type=kind)
    except msgspec.DecodeError as error:
        raise InputError(
            f"{path} is damaged ({error}); delete it, and run the command without --redraw"
        ) from None
