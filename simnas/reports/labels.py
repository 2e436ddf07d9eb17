"""The words and numbers that label an experiment in its figures and tables."""

from collections.abc import Sequence
from math import floor, isnan, log10
from pathlib import Path

from simnas.benchmarks.base import Source
from simnas.experiments.configurations import Configuration
from simnas.experiments.methods import encoder_of
from simnas.reports.outcomes import Outcome
from simnas.reports.significance import Estimate

AXES = {
    "seconds": "Cumulative training time (s)",
    "queries": "Queries (trained cells)",
    "steps": "Steps of training",
}
_ROUNDING_ERROR = 1e-12
_MOST_SOURCES_IN_FULL = 4
_A_TABLE = "the table "


def provenance(outcome: Outcome) -> str:
    """Say where the scores came from, and which seeds and budget the runs had."""
    experiment = outcome.experiment
    is_used = experiment.encoder in encoders_used(outcome)
    encoder = f" Encoder: {Path(str(experiment.encoder)).name}." if is_used else ""
    limits = f", with {_limits(experiment.source)}" if experiment.source.limits else ""
    return f"Source: {experiment.source}{limits}. {seeds_and_budget(outcome)}.{encoder}"


def sources_of(outcomes: Sequence[Outcome]) -> list[str]:
    """Name every source, in one note if there are many."""
    if len(outcomes) <= _MOST_SOURCES_IN_FULL:
        return [provenance(outcome) for outcome in outcomes]
    designs = dict.fromkeys(map(seeds_and_budget, outcomes))
    return [f"{source_note(outcomes)} {'; or '.join(designs)}."]


def source_note(outcomes: Sequence[Outcome]) -> str:
    """Name each source once, and say nothing else."""
    sources = list(dict.fromkeys(str(outcome.experiment.source) for outcome in outcomes))
    if len(sources) == 1:
        return f"Source: {sources[0]}."
    if all(source.startswith(_A_TABLE) for source in sources):
        names = (source.removeprefix(_A_TABLE) for source in sources)
        return f"Sources: the tables {'; '.join(names)}."
    return f"Sources: {'; '.join(sources)}."


def all_sources(outcomes: Sequence[Outcome]) -> str:
    return "; ".join(str(outcome.experiment.source) for outcome in outcomes)


def aims(source: Source) -> str:
    """Say what searches are after, such as "maximize valid, with params ≤ 2,000,000"."""
    objectives = ", ".join(f"{direction} {name}" for name, direction in source.objectives.items())
    return f"{objectives}, with {_limits(source)}" if source.limits else objectives


def _limits(source: Source) -> str:
    return " and ".join(
        f"{name} {relation} {end:,.10g}"
        for name, ends in source.limits.items()
        for relation, end in zip("≥≤", ends, strict=True)
        if end is not None
    )


def ranking_note(outcomes: Sequence[Outcome]) -> str:
    """Say by what methods are ranked on those benchmarks."""
    measures = dict.fromkeys(map(_ranked_by, outcomes))
    return f"On each benchmark, methods are placed by {', or by '.join(measures)}."


def _ranked_by(outcome: Outcome) -> str:
    if outcome.has_front:
        return "the mean share of the true front's hypervolume that is missed"
    if outcome.has_ranks:
        return "the geometric mean of the found cell's rank"
    if outcome.has_regret:
        return "the geometric mean of the regret"
    return "the found cell's mean value where there are no ranks"


def seeds_and_budget(outcome: Outcome) -> str:
    experiment, seeds = outcome.experiment, outcome.seeds
    if len(seeds) > 1:
        count = f"{len(seeds):,} seeds ({seeds[0]}–{seeds[-1]})"
    else:
        count = f"1 seed ({seeds[0]})"
    noise = ", noise-free" if experiment.noise_free else ""
    return f"{count}, {experiment.budget} each{noise}"


def encoders_used(outcome: Outcome) -> list[str]:
    """List the name or file of each CATE encoder that some run really used."""
    used = (encoder_of(outcome.setups[item].settings) for item in outcome.configurations)
    return [encoder for encoder in dict.fromkeys(used) if encoder]


def pretty_settings(configuration: Configuration, outcome: Outcome) -> str:
    """Spell a configuration's settings with the paper's symbols, such as "δ = 0.4, K = 1.4"."""
    symbols = {"delta": "δ", "k": "K"}
    settings = (word.split("=") for word in outcome.setups[configuration].description.split())
    return ", ".join(f"{symbols.get(name, name)} = {value}" for name, value in settings)


def benchmark_name(outcome: Outcome) -> str:
    """Name the benchmark in a title, so that a simulation is never taken for it."""
    title = outcome.experiment.title
    return f"built-in simulation of {title}" if outcome.experiment.source.builtin else title


def on_benchmark(outcome: Outcome) -> str:
    """Return the words of a sentence, such as "on the built-in simulation of NAS-Bench-101"."""
    article = "the " if outcome.experiment.source.builtin else ""
    return f"on {article}{benchmark_name(outcome)}"


def benchmark_heading(outcome: Outcome) -> str:
    name = benchmark_name(outcome)
    return name[0].upper() + name[1:] if outcome.experiment.source.builtin else name


def listed(names: Sequence[str]) -> str:
    """Join names as a sentence does, such as "A, B and C"."""
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def with_margin(value: Estimate, digits: int = 2) -> str:
    """Write an estimate such as "93.94 ± 0.02", leaving out what is missing."""
    if isnan(value.mean):
        return ""
    margin = "" if isnan(value.margin) else f" ± {value.margin:.{digits}f}"
    return f"{value.mean:.{digits}f}{margin}"


def rounded_alike(values: Sequence[Estimate]) -> list[str]:
    """Write estimates in any unit, all with the decimals that the most exact one needs."""
    known = [value for value in values if not isnan(value.mean)]
    # Where all runs agree, the margin is 0, and says nothing about how exact the others are.
    spread = [value for value in known if value.margin > abs(value.mean) * _ROUNDING_ERROR]
    decimals = max(map(_decimals, spread or known), default=0)
    return [with_margin(value, decimals) for value in values]


def _decimals(value: Estimate) -> int:
    """Count the decimals up to the second digit of the margin, or the fifth of the mean."""
    precision = max(value.margin if value.margin > 0 else 0, abs(value.mean) / 1000)
    return max(1 - floor(log10(precision)), 0) if precision else 0
