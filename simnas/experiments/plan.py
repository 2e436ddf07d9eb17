"""The plan of a command: what it runs, and what it shows of those runs.

A plan is plain data, and is stored with the runs. It names every configuration, so a folder can be
drawn again whatever a later release would put into a figure of the same name.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from simnas.algorithms.catalogue import for_budget, method
from simnas.benchmarks.base import Source
from simnas.experiments.configurations import Configuration
from simnas.search.driver import Budget


@dataclass(frozen=True)
class Experiment:
    """A benchmark with a budget: all that runs must share in order to be compared."""

    space: str
    title: str
    source: Source
    budget: Budget
    noise_free: bool
    code: str
    """A digest of the code that decides what a run does, and of the encoders."""
    encoder: str | None = None
    """The file of a CATE encoder that takes the place of the shipped one."""
    axis: str = "queries"
    """What curves are plotted against: "queries" or "seconds"."""


@dataclass(frozen=True)
class Arm:
    """One of the configurations that a comparison sets side by side."""

    label: str
    configuration: Configuration
    colour: str
    """A key of the palette, such as an algorithm's name. Any other key gets a spare colour."""

    @classmethod
    def of(cls, configuration: Configuration) -> "Arm":
        """Give the configuration its algorithm's own label and colour."""
        name = configuration.algorithm
        return cls(method(name).label, configuration, name)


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
class Exhibit:
    """What one name in `--figures` stands for: a chart, tables, or both."""

    name: str
    title: str
    comparisons: tuple[Comparison, ...]
    chart: str | None
    """The kind of its chart, as `simnas.reports.exhibits` knows it."""
    tables: tuple[str, ...] = ()
    """The kinds of table that it contributes to."""
    measurement: str | None = None
    """The name of what its study measures for it, apart from runs."""

    def comparisons_on(self, experiment: Experiment) -> list[Comparison]:
        return [item for item in self.comparisons if item.benchmark == experiment.space]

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

    @classmethod
    def of(cls, configuration: Configuration, experiment: Experiment) -> "Setup":
        name, space = configuration.algorithm, experiment.space
        in_seconds = experiment.budget.seconds is not None
        settings = for_budget(name, configuration.settings(space), in_seconds)
        description = configuration.describe(space)
        return cls(space, configuration, method(name).label, description, asdict(settings))


@dataclass(frozen=True)
class Plan:
    study: str
    algorithms: list[str] | None
    """The algorithms that the user chose in the place of the study's own."""
    experiments: list[Experiment]
    exhibits: list[Exhibit]
    setups: list[Setup]

    @classmethod
    def of(
        cls,
        study: str,
        algorithms: list[str] | None,
        experiments: Sequence[Experiment],
        exhibits: Sequence[Exhibit],
    ) -> "Plan":
        """Plan those exhibits, with today's settings for each of their configurations."""
        setups = [
            Setup.of(configuration, experiment)
            for experiment in experiments
            for configuration in configurations_of(exhibits, experiment)
        ]
        return cls(study, algorithms, list(experiments), list(exhibits), setups)

    def configurations(self, experiment: Experiment) -> list[Configuration]:
        return configurations_of(self.exhibits, experiment)

    def measurements(self, experiment: Experiment) -> set[str]:
        """Name what the exhibits need of that experiment, apart from runs."""
        return {
            exhibit.measurement
            for exhibit in self.exhibits
            if exhibit.measurement and exhibit.comparisons_on(experiment)
        }


def configurations_of(exhibits: Iterable[Exhibit], experiment: Experiment) -> list[Configuration]:
    """List each configuration that the exhibits need on that experiment, once."""
    arms = (arm for exhibit in exhibits for arm in exhibit.arms_on(experiment))
    return list(dict.fromkeys(arm.configuration for arm in arms))
