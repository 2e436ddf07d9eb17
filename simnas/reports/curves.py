"""What each of the paper's figures shows. `plots` draws it."""

from collections.abc import Sequence

import numpy as np

from simnas.algorithms.catalogue import method
from simnas.experiments.configurations import Configuration
from simnas.experiments.distances import Distribution, EncodingStudy, Profile
from simnas.experiments.studies.paper import ROBUSTNESS_FIGURES, configurations_for
from simnas.reports.labels import (
    AXES,
    accuracy_panel,
    best_first,
    heading,
    pretty_settings,
    provenance,
    title_of,
)
from simnas.reports.outcomes import Outcome
from simnas.reports.parts import Chart, Panel, Series, plain_line

_CORRELATIONS = {"pearson": "Pearson's r", "spearman": "Spearman's ρ", "kendall": "Kendall's τ"}
_FEW_PAIRS = 100


def papers_chart(
    figure: str, outcomes: Sequence[Outcome], algorithms: Sequence[str] | None
) -> Chart:
    if figure == "ours":
        return _comparison(figure, outcomes, algorithms)
    outcomes = [outcome for outcome in outcomes if figure in outcome.protocol.figures]
    if figure in ROBUSTNESS_FIGURES:
        return _robustness(figure, outcomes)
    (outcome,) = outcomes
    if figure in outcome.protocol.encoding_figures:
        return _encoding(figure, outcome)
    configurations = configurations_for(figure, outcome.experiment.space, algorithms)
    if figure == outcome.protocol.correlation_figure:
        return _correlations(figure, outcome, configurations)
    return _comparison(figure, outcomes, algorithms)


def _comparison(
    figure: str, outcomes: Sequence[Outcome], algorithms: Sequence[str] | None
) -> Chart:
    panels, alone = [], len(outcomes) == 1
    for outcome in outcomes:
        compared = configurations_for(figure, outcome.experiment.space, algorithms)
        lines = ((method(item.algorithm).label, item, item.algorithm) for item in compared)
        series = best_first(outcome, lines)
        panels.append(accuracy_panel(outcome, series, "" if alone else heading(outcome)))
    notes = [*map(provenance, outcomes), "Bands are 95% confidence intervals of the mean."]
    title = "Search performance" + f": {title_of(outcomes[0])}" * alone
    return Chart(figure, title, panels, notes, shared_legend=alone)


def _robustness(figure: str, outcomes: Sequence[Outcome]) -> Chart:
    algorithm = ROBUSTNESS_FIGURES[figure]
    panels = []
    for outcome in outcomes:
        series = [
            Series(
                f"{role.capitalize()} ({pretty_settings(item, outcome)}): "
                f"{outcome.accuracy(item).mean:.2f}",
                outcome.accuracy_curve(item),
                algorithm,
                role,
            )
            for role, item in outcome.used_best_worst(algorithm).items()
        ]
        panels.append(accuracy_panel(outcome, series, heading(outcome)))
    caption = "Best and worst are picked on these same seeds. Bands are 95% confidence intervals."
    notes = [*map(provenance, outcomes), caption]
    return Chart(figure, f"Robustness of {method(algorithm).label}", panels, notes)


def _correlations(figure: str, outcome: Outcome, configurations: list[Configuration]) -> Chart:
    panels = [
        Panel(
            name.capitalize(),
            AXES[outcome.axis],
            label,
            [
                Series(method(c.algorithm).label, outcome.correlation_curve(c, name), c.algorithm)
                for c in configurations
            ],
            str(outcome.experiment.source),
        )
        for name, label in _CORRELATIONS.items()
    ]
    caption = (
        "Lines are means and bands span the first to the third quartile, over the runs that have "
        "a correlation, from when half of them do."
    )
    title = f"Correlation of predicted with true accuracy: {title_of(outcome)}"
    return Chart(figure, title, panels, [provenance(outcome), caption], shared_legend=True)


def _encoding(figure: str, outcome: Outcome) -> Chart:
    study = outcome.store.study(outcome.experiment, "encoding", EncodingStudy)
    source = str(outcome.experiment.source)
    y_label = "Mean absolute accuracy difference (% points)"
    if figure == "3":
        title, x_label = "Hamming distance and accuracy", "Hamming distance (bits)"
        series = _profile(study.by_hamming, "hamming")
    elif figure == "5":
        title, y_label = "Distributions of the distances", "Cumulative share of pairs"
        x_label = "Distance (share of its own range)"
        series = [
            _distribution("Jaccard", study.jaccard, "jaccard"),
            _distribution("Normalised Hamming", study.hamming, "hamming"),
        ]
    else:
        title, x_label = "Jaccard distance and accuracy", "Jaccard distance (bins of 0.02)"
        series = _profile(study.by_jaccard, "jaccard")
    note = f"Source: {source}. All pairs of {study.cells:,} distinct random cells, 1 seed (0)."
    panel = Panel("", x_label, y_label, series, source)
    return Chart(figure, f"{title}: {title_of(outcome)}", [panel], [note])


def _profile(profile: Profile, colour: str) -> list[Series]:
    x, y = np.array(profile.distance), 100 * np.array(profile.accuracy_difference)
    many = np.array(profile.pairs) >= _FEW_PAIRS
    return [
        Series(f"{_FEW_PAIRS} pairs or more", plain_line(x[many], y[many]), colour, "points"),
        Series("Fewer pairs", plain_line(x[~many], y[~many]), colour, "hollow"),
    ]


def _distribution(name: str, distribution: Distribution, colour: str) -> Series:
    shares = np.array(distribution.shares)
    label = f"{name} ({distribution.least:.3g} to {distribution.most:.3g})"
    return Series(label, plain_line(np.arange(1, len(shares) + 1) / len(shares), shares), colour)
