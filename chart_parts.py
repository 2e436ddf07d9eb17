"""What a chart is made of, and the words that label an experiment."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from configurations import Configuration
from spaces import get_space
from summaries import Curve, Outcome

AXES = {"seconds": "Cumulative training time (s)", "queries": "Queries (trained cells)"}


@dataclass(frozen=True)
class Series:
    label: str
    curve: Curve
    colour: str
    """An algorithm's name, whose colour is the same in every figure, or another palette key."""
    style: str | None = None
    """By default, the algorithm's own."""


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    source: str
    zoom: bool = False
    """Cut off the steep start, so that the differences at the end can be seen."""


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    panels: list[Panel]
    notes: list[str] = field(default_factory=list)
    shared_legend: bool = False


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


def plain_line(x: np.ndarray, y: np.ndarray) -> Curve:
    return Curve(x, y, *np.full((2, len(x)), np.nan))
