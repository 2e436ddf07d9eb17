"""Stored runs: versioned, written whole or not at all, and kept apart by experiment.

DIR/runs/plan.json                                  what the last command ran and drew
DIR/runs/outputs.json                               the files drawn from its experiments
DIR/runs/EXPERIMENT/CONFIGURATION/FIRST-LAST.runs   the runs of those seeds
DIR/runs/EXPERIMENT/NAME.study                      what a study measured apart from runs
"""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import msgspec

from simnas.benchmarks.base import Benchmark
from simnas.experiments import version_1
from simnas.experiments.configurations import Configuration
from simnas.experiments.plan import Experiment, Plan
from simnas.experiments.run_record import Run
from simnas.support.compatibility import MEASUREMENT, OUTPUT_LIST, PLAN, RUNS
from simnas.support.documents import Content, load, save
from simnas.support.errors import InputError
from simnas.support.output_folder import OutputFolder
from simnas.support.sources import digest_of

_LONGEST_NAME = 40


class Store:
    """The `runs` folder inside the output folder `out`. No output may replace the `inputs`."""

    def __init__(self, out: Path, inputs: Iterable[Path] = ()) -> None:
        self.out, self._inputs = out, list(inputs)
        self.root = out / "runs"
        self._plan_file = self.root / "plan.json"
        self._outputs_file = self.root / "outputs.json"

    @classmethod
    def create(cls, out: Path, benchmarks: Iterable[Benchmark]) -> "Store":
        """Make the folder now, so that one which cannot be written is refused before any run."""
        store = cls(out, (benchmark.file for benchmark in benchmarks if benchmark.file))
        store.root.mkdir(parents=True, exist_ok=True)
        return store

    def save_plan(self, plan: Plan) -> None:
        save(self._plan_file, PLAN, plan)

    def has_plan(self) -> bool:
        return self._plan_file.exists()

    def plan(self) -> Plan:
        if not self.has_plan():
            raise InputError(f"{self.out} holds no stored runs; run the command without --redraw")
        return load(self._plan_file, PLAN, Plan, {1: (version_1.OldPlan, version_1.migrate)})

    def add_outputs(self, names: Collection[str]) -> None:
        """Note the files that were drawn, so that only those are ever removed."""
        save(self._outputs_file, OUTPUT_LIST, sorted({*self._outputs(), *names}))

    def output_folder(self) -> OutputFolder:
        return OutputFolder(self.out, self._inputs, self._outputs())

    def remove_outputs(self) -> None:
        """Remove the files that were drawn, apart from any that the user has changed."""
        for file in self.output_folder().own(Path(name).name for name in self._outputs()):
            file.unlink()
        save(self._outputs_file, OUTPUT_LIST, [])

    def save_runs(
        self, experiment: Experiment, configuration: Configuration, runs: list[Run]
    ) -> None:
        """Store runs whose seeds are consecutive, in one file."""
        name = f"{runs[0].seed}-{runs[-1].seed}.runs"
        save(self._runs_folder(experiment, configuration) / name, RUNS, runs)

    def seeds(self, experiment: Experiment, configuration: Configuration) -> set[int]:
        """Return the seeds whose runs are stored, without opening a file."""
        return {seed for seeds, _ in self._run_files(experiment, configuration) for seed in seeds}

    def runs(
        self, experiment: Experiment, configuration: Configuration, seeds: Collection[int]
    ) -> list[Run]:
        """Read the stored runs of those seeds, from the lowest seed."""
        wanted = set(seeds)
        found: dict[int, Run] = {}
        for stored_seeds, path in self._run_files(experiment, configuration):
            if not wanted.isdisjoint(stored_seeds):
                found.update({run.seed: run for run in load(path, RUNS, list[Run])})
        if missing := wanted - found.keys():
            raise InputError(
                f"{self.out} has no run of {configuration.algorithm} with seed {min(missing)}; "
                "run the command without --redraw"
            )
        return [found[seed] for seed in sorted(wanted)]

    def save_measurement(self, experiment: Experiment, name: str, measurement: object) -> None:
        save(self._experiment_folder(experiment) / f"{name}.study", MEASUREMENT, measurement)

    def measurement(self, experiment: Experiment, name: str, kind: type[Content]) -> Content:
        path = self._experiment_folder(experiment) / f"{name}.study"
        if not path.exists():
            raise InputError(f"{self.out} has no {name} study; run the command without --redraw")
        return load(path, MEASUREMENT, kind)

    def _outputs(self) -> list[str]:
        if not self._outputs_file.exists():
            return []
        return load(self._outputs_file, OUTPUT_LIST, list[str])

    def _experiment_folder(self, experiment: Experiment) -> Path:
        # The name depends on these facts alone, so neither a data file's name nor a field that is
        # added later moves the folder.
        facts = [
            experiment.source.digest,
            str(experiment.budget),
            experiment.noise_free,
            experiment.code,
        ]
        if experiment.space_code:
            facts.append(experiment.space_code)
        return self.root / f"{_file_name(experiment.name)}-{_digest(facts)}"

    def _runs_folder(self, experiment: Experiment, configuration: Configuration) -> Path:
        words = [configuration.algorithm]
        words += [f"{name}={value}".replace("/", "") for name, value in configuration.changes]
        if configuration.pays_repeats:
            words.append("repeats")
        name = ",".join(words)
        if configuration.scale_free or configuration.followed or configuration.code:
            # A user's text may be any, so a digest tells these apart.
            facts = [name, configuration.changes, configuration.scale_free, configuration.code]
            name = f"{_file_name(name)}-{_digest(facts)}"
        return self._experiment_folder(experiment) / name

    def _run_files(
        self, experiment: Experiment, configuration: Configuration
    ) -> Iterator[tuple[range, Path]]:
        """Yield each file of runs, with the seeds that its name gives."""
        for path in sorted(self._runs_folder(experiment, configuration).glob("*-*.runs")):
            first, _, last = path.stem.partition("-")
            if first.isdigit() and last.isdigit():
                yield range(int(first), int(last) + 1), path


def _file_name(text: str) -> str:
    """Shorten a text to a name that every file system accepts."""
    return re.sub(r"[^A-Za-z0-9=,-]+", "_", text)[:_LONGEST_NAME]


def _digest(facts: object) -> str:
    return digest_of([msgspec.json.encode(facts)])
