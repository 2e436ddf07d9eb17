"""The plan of a command: what it runs, and what it shows of those runs.

A plan is plain data, and is stored with the runs. It names every configuration, so a folder can be
drawn again whatever a later release would put into a figure of the same name.
"""

import shlex
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from simnas.algorithms import catalogue
from simnas.benchmarks.base import Benchmark, Source
from simnas.experiments.code_identity import code_digest, space_digest
from simnas.experiments.configurations import STOPPER, Configuration
from simnas.experiments.methods import ComparedMethod
from simnas.search.budget import Budget
from simnas.search.state.events import stored_settings
from simnas.spaces.base import Space
from simnas.support.errors import InputError, unknown
from simnas.support.masking import masked_line, masked_setting

COMPARE = "compare"
"""What the plans of `compare` have in the place of a study's name."""


@dataclass(frozen=True)
class Experiment:
    """A benchmark with a budget: all that runs must share in order to be compared."""

    name: str
    """The benchmark's name in the results, such as "101"."""
    title: str
    source: Source
    budget: Budget
    noise_free: bool
    code: str
    """A digest of the code that decides what a run does, and of the encoders."""
    encoder: str | None = None
    """The file of a CATE encoder that takes the place of the shipped one."""
    axis: str = "queries"
    """What curves are plotted against: "queries", "seconds" or "steps"."""
    cells: int | None = None
    """The number of cells that ranks count among, or None if there are no ranks."""
    space_code: str = ""
    """A digest of the space, if it is the user's own, since its moves decide a run too."""
    true_front: tuple[tuple[float, ...], ...] = ()
    """With several objectives, their means for each cell that no other beats in all of them."""

    @classmethod
    def of(
        cls,
        name: str,
        title: str,
        benchmark: Benchmark,
        budget: Budget,
        axis: str,
        encoder: str | None = None,
    ) -> "Experiment":
        return cls(
            name=name,
            title=title,
            source=benchmark.source,
            budget=budget,
            noise_free=benchmark.noise_free,
            code=code_digest(encoder),
            encoder=encoder,
            axis=axis,
            cells=benchmark.cell_count,
            space_code=space_digest(benchmark.space),
            true_front=tuple(map(tuple, benchmark.true_front().tolist())),
        )


@dataclass(frozen=True)
class Arm:
    """One of the configurations that a comparison sets side by side."""

    label: str
    configuration: Configuration
    colour: str
    """A key of the palette, such as an algorithm's name. Any other key gets a spare colour."""

    @classmethod
    def of(cls, method: ComparedMethod | Configuration) -> "Arm":
        """Label it after its algorithm, whose colour it has unless settings are changed."""
        if isinstance(method, Configuration):
            method = ComparedMethod.named(method)
        configuration = method.configuration
        colour = configuration.algorithm if configuration.is_default else method.label
        return cls(method.label, configuration, colour)


@dataclass(frozen=True)
class Claim:
    """A statement that one configuration beats another, which the report tests."""

    text: str
    better: Configuration
    worse: Configuration
    measure: str = "accuracy"
    """What is compared: the final "accuracy" or "kendall", or the "first_kendall"."""


@dataclass(frozen=True)
class Comparison:
    """The arms that meet on one benchmark. In a chart it is one panel."""

    benchmark: str
    arms: tuple[Arm, ...] = ()
    title: str = ""
    claims: tuple[Claim, ...] = ()


@dataclass(frozen=True)
class FigureSpec:
    """What one name in `--figures` stands for: a chart, tables, or both."""

    name: str
    title: str
    comparisons: tuple[Comparison, ...]
    chart: str | None
    """The kind of its chart, as `simnas.reports.figure_kinds` knows it."""
    tables: tuple[str, ...] = ()
    """The kinds of table that it contributes to."""
    measurement: str | None = None
    """The name of what its study measures for it, apart from runs."""

    def comparisons_on(self, experiment: Experiment) -> list[Comparison]:
        return [item for item in self.comparisons if item.benchmark == experiment.name]

    def arms_on(self, experiment: Experiment) -> list[Arm]:
        return [arm for item in self.comparisons_on(experiment) for arm in item.arms]


@dataclass(frozen=True)
class Setup:
    """What a configuration came to on one benchmark, when it was run."""

    benchmark: str
    configuration: Configuration
    label: str
    """The name of its algorithm, for people."""
    description: str
    """The settings that tell it from others, such as "delta=0.4 k=1.4"."""
    settings: dict[str, Any]

    def __post_init__(self) -> None:
        # A plan that release 0.2.0 stored may have a secret among its settings.
        settings = {name: masked_setting(name, value) for name, value in self.settings.items()}
        object.__setattr__(self, "settings", settings)
        object.__setattr__(self, "description", masked_setting("description", self.description))

    @property
    def full_label(self) -> str:
        return self.configuration.labelled(self.label)

    @classmethod
    def of(cls, method: ComparedMethod, experiment: Experiment, space: Space) -> "Setup":
        settings = method.settings(space, experiment.budget, experiment.encoder)
        return cls(
            experiment.name,
            method.configuration,
            catalogue.method(method.algorithm).label,
            method.configuration.describe(space.name),
            stored_settings(settings),
        )


class Plan(msgspec.Struct, frozen=True, rename={"figures": "exhibits"}):
    """In its stored form, the figures are called "exhibits"."""

    study: str
    experiments: list[Experiment]
    figures: list[FigureSpec]
    setups: list[Setup]
    algorithms: list[str] | None = None
    """The algorithms that the user chose in the place of the study's own."""
    baseline: Configuration | None = None
    """What the others are tested against, in the place of each benchmark's leader."""
    command: str = ""
    """The command line that made the runs, without its secrets."""

    def __post_init__(self) -> None:
        # It is done here, since a plan that release 0.2.0 stored may hold secrets too.
        msgspec.structs.force_setattr(self, "command", masked_line(self.command))

    @classmethod
    def of(
        cls,
        study: str,
        experiments: Sequence[Experiment],
        figures: Sequence[FigureSpec],
        spaces: Sequence[Space],
        methods: Sequence[ComparedMethod] = (),
        *,
        algorithms: list[str] | None = None,
        baseline: str | None = None,
        command: str | None = None,
    ) -> "Plan":
        """Plan those figures, with today's settings for each of their configurations.

        `spaces` has the space of each experiment. `methods` must hold every configuration that
        names alone do not describe.
        """
        setups = []
        for experiment, space in zip(experiments, spaces, strict=True):
            for method in methods_of(configurations_of(figures, experiment), methods):
                if method.configuration.scale_free or method.configuration.followed:
                    method.check(space)
                setups.append(Setup.of(method, experiment, space))
        return cls(
            study,
            list(experiments),
            list(figures),
            setups,
            algorithms,
            find_baseline(baseline, setups) if baseline else None,
            shlex.join(["python", *sys.argv]) if command is None else command,
        )

    @property
    def users_code(self) -> str:
        """The digests of all code outside simnas that the plan runs."""
        codes = {setup.configuration.code for setup in self.setups}
        return "".join(sorted(codes | {experiment.space_code for experiment in self.experiments}))

    def configurations(self, experiment: Experiment) -> list[Configuration]:
        return configurations_of(self.figures, experiment)

    def measurements(self, experiment: Experiment) -> set[str]:
        """Name what the figures need of that experiment, apart from runs."""
        return {
            figure.measurement
            for figure in self.figures
            if figure.measurement and figure.comparisons_on(experiment)
        }


def configurations_of(figures: Iterable[FigureSpec], experiment: Experiment) -> list[Configuration]:
    """List each configuration that the figures need on that experiment, once."""
    arms = (arm for figure in figures for arm in figure.arms_on(experiment))
    return list(dict.fromkeys(arm.configuration for arm in arms))


def methods_of(
    configurations: Iterable[Configuration], known: Iterable[ComparedMethod]
) -> list[ComparedMethod]:
    """Return each configuration's method: a known one, or else the one that its names give."""
    by_configuration = {method.configuration: method for method in known}
    return [by_configuration.get(item) or ComparedMethod.named(item) for item in configurations]


def find_baseline(name: str, setups: Sequence[Setup]) -> Configuration:
    """Find a configuration by its algorithm's name, or else by its label in the tables."""
    wanted = name.lower()
    labels = {setup.configuration: setup.full_label for setup in setups}
    matches = [item for item, label in labels.items() if wanted in _names_of(item, label)]
    if len(matches) > 1:
        matches = [item for item in matches if item.is_default] or matches
    if not matches:
        raise unknown("baseline", name, dict.fromkeys(item.algorithm for item in labels))
    if len(matches) > 1:
        raise InputError(
            f"{name} runs with several settings; name one as the baseline, "
            f"such as {labels[matches[0]]!r}"
        )
    return matches[0]


def _names_of(configuration: Configuration, label: str) -> list[str]:
    """List what a user may call a configuration, in lower case."""
    names = [configuration.algorithm, configuration.algorithm.rpartition(":")[2]]
    if stopper := dict(configuration.changes).get(STOPPER):
        names += [f"{name}+{stopper}" for name in names]
    return [name.lower() for name in (*names, label)]
