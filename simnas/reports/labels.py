"""The words that label an experiment in its figures and tables."""

from collections.abc import Iterable
from pathlib import Path

from simnas.experiments.configurations import Configuration
from simnas.reports.outcomes import Outcome
from simnas.reports.parts import Panel, Series
from simnas.spaces import get_space

AXES = {"seconds": "Cumulative training time (s)", "queries": "Queries (trained cells)"}


def provenance(outcome: Outcome) -> str:
    experiment, seeds = outcome.experiment, outcome.seeds
    noise = ", noise-free" if experiment.noise_free else ""
    count = (
        f"{len(seeds):,} seeds ({seeds[0]}–{seeds[-1]})" if seeds[1:] else f"1 seed ({seeds[0]})"
    )
    encoder = f" Encoder: {Path(experiment.encoder).name}." if experiment.encoder else ""
    return f"Source: {experiment.source}. {count}, {experiment.budget} each{noise}.{encoder}"


def pretty_settings(configuration: Configuration, outcome: Outcome) -> str:
    text = configuration.describe(outcome.experiment.space)
    return text.replace(" ", ", ").replace("delta=", "δ=").replace("k=", "K=").replace("=", " = ")


def title_of(outcome: Outcome) -> str:
    title = get_space(outcome.experiment.space).title
    return f"built-in surrogate of {title}" if outcome.experiment.source.builtin else title


def heading(outcome: Outcome) -> str:
    return title_of(outcome)[0].upper() + title_of(outcome)[1:]


def accuracy_panel(outcome: Outcome, series: list[Series], title: str = "") -> Panel:
    y_label = f"Mean {outcome.measure_name} of the best cell (%)"
    source = str(outcome.experiment.source)
    if outcome.measure == "valid" and not outcome.experiment.noise_free:
        y_label = "Mean of the best validation accuracy seen (%)"  # luck included
    return Panel(title, AXES[outcome.axis], y_label, series, source, zoom=True)


def best_first(outcome: Outcome, lines: Iterable[tuple[str, Configuration, str]]) -> list[Series]:
    """An accuracy curve for each label, configuration and colour, labelled with its final mean."""
    return [
        Series(f"{label}: {outcome.accuracy(item).mean:.2f}", outcome.accuracy_curve(item), colour)
        for label, item, colour in sorted(lines, key=lambda line: -outcome.accuracy(line[1]).mean)
    ]
