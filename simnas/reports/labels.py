"""The words and numbers that label an experiment in its figures and tables."""

from collections.abc import Sequence
from math import floor, isnan, log10
from pathlib import Path

from simnas.experiments.configurations import Configuration
from simnas.experiments.contenders import encoder_of
from simnas.reports.outcomes import Outcome
from simnas.reports.significance import Estimate

AXES = {
    "seconds": "Cumulative training time (s)",
    "queries": "Queries (trained cells)",
    "steps": "Steps of training",
}
_ROUNDING_ERROR = 1e-12


def provenance(outcome: Outcome) -> str:
    """Say where the scores came from, and which seeds and budget the runs had."""
    experiment = outcome.experiment
    is_used = experiment.encoder in encoders_used(outcome)
    encoder = f" Encoder: {Path(str(experiment.encoder)).name}." if is_used else ""
    return f"Source: {experiment.source}. {seeds_and_budget(outcome)}.{encoder}"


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
    """Name the benchmark within a sentence, so that a simulation is never taken for it."""
    title = outcome.experiment.title
    return f"built-in simulation of {title}" if outcome.experiment.source.builtin else title


def benchmark_heading(outcome: Outcome) -> str:
    name = benchmark_name(outcome)
    return name[0].upper() + name[1:] if outcome.experiment.source.builtin else name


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
