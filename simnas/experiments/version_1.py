"""Reads a plan of format version 1, which named its figures without saying what was in them.

`version_1.json` is a frozen copy of what those names stood for in release 0.1.0. Never change it.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from simnas.benchmarks.base import Source
from simnas.experiments.configurations import Configuration
from simnas.experiments.contenders import encoder_of
from simnas.experiments.plan import Arm, Exhibit, Experiment, Plan, Setup
from simnas.search.budget import Budget

_TITLES = {"101": "NAS-Bench-101", "201": "NAS-Bench-201", "301": "NAS-Bench-301"}
_PAPERS_BUDGET_ON_301 = Budget(queries=150)
_SUBOS_COST_WEIGHT = 0.1


@dataclass(frozen=True)
class _OldExperiment:
    space: str
    source: Source
    budget: Budget
    noise_free: bool
    code: str
    encoder: str | None = None


@dataclass(frozen=True)
class OldPlan:
    experiments: list[_OldExperiment]
    figures: list[str]
    algorithms: list[str] | None


@dataclass(frozen=True)
class _Frozen:
    exhibits: dict[str, list[Exhibit]]
    """Every exhibit of each study, with its comparisons on all benchmarks."""
    setups: list[Setup]


def migrate(old: OldPlan) -> Plan:
    """Return the plan that says what release 0.1.0 ran for `old`."""
    frozen = msgspec.json.decode(Path(__file__).with_suffix(".json").read_bytes(), type=_Frozen)
    known = {
        exhibit.name: (study, exhibit)
        for study, exhibits in frozen.exhibits.items()
        for exhibit in exhibits
    }
    if unknown := set(old.figures) - known.keys():
        raise msgspec.ValidationError(f"it names the unknown figure {min(unknown)}")
    experiments = [_experiment(item) for item in old.experiments]
    exhibits = [_as_asked(known[name][1], old, frozen) for name in old.figures]
    setups = [
        _as_run(setup, experiment, frozen)
        for experiment in experiments
        for setup in frozen.setups
        if setup.benchmark == experiment.name
    ]
    study, _ = known[old.figures[0]]
    return Plan(study, experiments, exhibits, setups, old.algorithms)


def _experiment(old: _OldExperiment) -> Experiment:
    # The paper plots 301 against time, although its budget there is in queries.
    as_in_paper = old.space == "301" and old.budget == _PAPERS_BUDGET_ON_301
    by_time = old.budget.seconds or (as_in_paper and old.source.has_seconds)
    facts = (old.source, old.budget, old.noise_free, old.code, old.encoder)
    return Experiment(old.space, _TITLES[old.space], *facts, "seconds" if by_time else "queries")


def _as_asked(exhibit: Exhibit, old: OldPlan, frozen: _Frozen) -> Exhibit:
    """Narrow an exhibit to the plan's benchmarks, and to the algorithms that the user chose."""
    spaces = {experiment.space for experiment in old.experiments}
    comparisons = [item for item in exhibit.comparisons if item.benchmark in spaces]
    if old.algorithms:
        defaults = {setup.configuration: setup for setup in frozen.setups}
        chosen = [defaults[Configuration(name)] for name in old.algorithms]
        if exhibit.chart == "correlations":
            # Only the algorithms with a similarity network, which has a radius, were examined.
            chosen = [setup for setup in chosen if "delta" in setup.settings]
        arms = tuple(Arm(s.label, s.configuration, s.configuration.algorithm) for s in chosen)
        comparisons = [replace(item, arms=arms) for item in comparisons]
    return replace(exhibit, comparisons=tuple(comparisons))


def _as_run(setup: Setup, experiment: Experiment, frozen: _Frozen) -> Setup:
    """Complete a setup's settings, which the frozen copy lists in full only for the defaults."""
    configuration = setup.configuration
    default = (setup.benchmark, Configuration(configuration.algorithm))
    usual = next(item for item in frozen.setups if (item.benchmark, item.configuration) == default)
    settings = usual.settings | dict(configuration.changes)
    if experiment.budget.seconds and configuration.algorithm == "subo":
        settings["cost_weight"] = _SUBOS_COST_WEIGHT
    if experiment.encoder and encoder_of(settings) == "small":
        settings["encoder"] = experiment.encoder
    return replace(setup, settings=settings)
