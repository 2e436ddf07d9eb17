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

import msgspec

from simnas.experiments.configurations import Configuration
from simnas.experiments.runner import Run
from simnas.experiments.studies.paper import Experiment, configurations_for
from simnas.support.compatibility import MEASUREMENT, OUTPUT_LIST, PLAN, RUNS
from simnas.support.documents import Content, load, save
from simnas.support.errors import InputError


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
        save(self._root / "plan.json", PLAN, plan)

    def has_plan(self) -> bool:
        return (self._root / "plan.json").exists()

    def plan(self) -> Plan:
        if not self.has_plan():
            raise InputError(f"{self.out} holds no stored runs; run the command without --redraw")
        return load(self._root / "plan.json", PLAN, Plan)

    def add_outputs(self, names: Collection[str]) -> None:
        """Note the files that were drawn, so that only those are ever removed."""
        save(self._root / "outputs.json", OUTPUT_LIST, sorted({*self._outputs(), *names}))

    def remove_outputs(self) -> None:
        for name in self._outputs():
            (self.out / Path(name).name).unlink(missing_ok=True)
        save(self._root / "outputs.json", OUTPUT_LIST, [])

    def _outputs(self) -> list[str]:
        path = self._root / "outputs.json"
        return load(path, OUTPUT_LIST, list[str]) if path.exists() else []

    def save_runs(
        self, experiment: Experiment, configuration: Configuration, runs: list[Run]
    ) -> None:
        """Their seeds must be consecutive."""
        name = f"{runs[0].seed}-{runs[-1].seed}.runs"
        save(self._folder(experiment, configuration) / name, RUNS, runs)

    def seeds(self, experiment: Experiment, configuration: Configuration) -> set[int]:
        return {seed for seeds, _ in self._files(experiment, configuration) for seed in seeds}

    def runs(
        self, experiment: Experiment, configuration: Configuration, seeds: Collection[int]
    ) -> list[Run]:
        """The stored runs of those seeds, in order."""
        wanted, found = set(seeds), {}
        for stored, path in self._files(experiment, configuration):
            if not wanted.isdisjoint(stored):
                found.update({run.seed: run for run in load(path, RUNS, list[Run])})
        if missing := wanted - found.keys():
            raise InputError(
                f"{self.out} has no run of {configuration.algorithm} with seed {min(missing)}; "
                "run the command without --redraw"
            )
        return [found[seed] for seed in sorted(wanted)]

    def save_study(self, experiment: Experiment, name: str, study: object) -> None:
        save(self._folder(experiment) / f"{name}.study", MEASUREMENT, study)

    def has_study(self, experiment: Experiment, name: str) -> bool:
        return (self._folder(experiment) / f"{name}.study").exists()

    def study(self, experiment: Experiment, name: str, kind: type[Content]) -> Content:
        if not self.has_study(experiment, name):
            raise InputError(f"{self.out} has no {name} study; run the command without --redraw")
        return load(self._folder(experiment) / f"{name}.study", MEASUREMENT, kind)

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
