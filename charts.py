"""What each figure shows. `plots` draws it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from catalogue import entry
from configurations import Configuration
from encoding_study import Distribution, EncodingStudy, Profile
from experiments import ROBUSTNESS_FIGURES, configurations_for
from few_shot import PUBLISHED, SIZES, FewShotStudy
from spaces import get_space
from summaries import Curve, Outcome, estimate

_CORRELATIONS = {"pearson": "Pearson's r", "spearman": "Spearman's ρ", "kendall": "Kendall's τ"}
_AXES = {"seconds": "Cumulative training time (s)", "queries": "Queries (trained cells)"}
_FEW_PAIRS = 100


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


def chart(figure: str, outcomes: Sequence[Outcome], algorithms: Sequence[str] | None) -> Chart:
    if figure == "few-shot":
        return _few_shot(outcomes)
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


def provenance(outcome: Outcome) -> str:
    experiment, seeds = outcome.experiment, outcome.seeds
    noise = ", noise-free" if experiment.noise_free else ""
    count = (
        f"{len(seeds):,} seeds ({seeds[0]}–{seeds[-1]})" if seeds[1:] else f"1 seed ({seeds[0]})"
    )
    return f"Source: {experiment.source}. {count}, {experiment.budget} each{noise}."


def pretty_settings(configuration: Configuration, outcome: Outcome) -> str:
    text = configuration.describe(outcome.experiment.space)
    return text.replace(" ", ", ").replace("delta=", "δ=").replace("k=", "K=").replace("=", " = ")


def _title(outcome: Outcome) -> str:
    title = get_space(outcome.experiment.space).title
    return f"built-in surrogate of {title}" if outcome.experiment.source.builtin else title


def _heading(outcome: Outcome) -> str:
    return _title(outcome)[0].upper() + _title(outcome)[1:]


def _accuracy_panel(outcome: Outcome, series: list[Series], title: str = "") -> Panel:
    y_label = f"Mean {outcome.measure_name} of the best cell (%)"
    source = str(outcome.experiment.source)
    if outcome.measure == "valid" and not outcome.experiment.noise_free:
        y_label = "Mean of the best validation accuracy seen (%)"  # luck included
    return Panel(title, _AXES[outcome.axis], y_label, series, source, zoom=True)


def _comparison(
    figure: str, outcomes: Sequence[Outcome], algorithms: Sequence[str] | None
) -> Chart:
    panels, alone = [], len(outcomes) == 1
    for outcome in outcomes:
        compared = configurations_for(figure, outcome.experiment.space, algorithms)
        means = {item: outcome.accuracy(item).mean for item in compared}
        series = [
            Series(
                f"{entry(item.algorithm).label}: {means[item]:.2f}",
                outcome.accuracy_curve(item),
                item.algorithm,
            )
            for item in sorted(means, key=means.__getitem__, reverse=True)
        ]
        panels.append(_accuracy_panel(outcome, series, "" if alone else _heading(outcome)))
    notes = [*map(provenance, outcomes), "Bands are 95% confidence intervals of the mean."]
    title = "Search performance" + f": {_title(outcomes[0])}" * alone
    return Chart(figure, title, panels, notes, shared_legend=alone)


def _few_shot(outcomes: Sequence[Outcome]) -> Chart:
    panels, notes, sizes = [], [], np.array(SIZES, float)
    for outcome in outcomes:
        study, series = outcome.store.study(outcome.experiment, "few-shot", FewShotStudy), []
        for kind, draws in study.kendalls.items():
            mean, margin = np.array([estimate(column) for column in np.transpose(draws)]).T
            series.append(
                Series(
                    kind.upper(), Curve(sizes, mean, mean - margin, mean + margin), kind, "points"
                )
            )
        for name, taus in PUBLISHED.items() if outcome.experiment.space == "101" else ():
            series.append(
                Series(f"{name} (published)", _line(sizes, np.array(taus)), name, "points")
            )
        source, y_label = (
            str(outcome.experiment.source),
            f"Kendall's τ against mean {outcome.measure_name}",
        )
        panels.append(Panel(_heading(outcome), "Training cells", y_label, series, source))
        notes.append(
            f"Source: {source}. {len(study.seeds)} seeds; bands are 95% confidence intervals."
        )
    return Chart("few-shot", "Few-shot prediction", panels, notes, shared_legend=len(panels) == 1)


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
        panels.append(_accuracy_panel(outcome, series, _heading(outcome)))
    method = "Best and worst are picked on these same seeds. Bands are 95% confidence intervals."
    notes = [*map(provenance, outcomes), method]
    return Chart(figure, f"Robustness of {entry(algorithm).label}", panels, notes)


def _correlations(figure: str, outcome: Outcome, configurations: list[Configuration]) -> Chart:
    panels = [
        Panel(
            name.capitalize(),
            _AXES[outcome.axis],
            label,
            [
                Series(entry(c.algorithm).label, outcome.correlation_curve(c, name), c.algorithm)
                for c in configurations
            ],
            str(outcome.experiment.source),
        )
        for name, label in _CORRELATIONS.items()
    ]
    method = (
        "Lines are means and bands span the first to the third quartile, over the runs that have "
        "a correlation, from when half of them do."
    )
    title = f"Correlation of predicted with true accuracy: {_title(outcome)}"
    return Chart(figure, title, panels, [provenance(outcome), method], shared_legend=True)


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
    return Chart(figure, f"{title}: {_title(outcome)}", [panel], [note])


def _line(x: np.ndarray, y: np.ndarray) -> Curve:
    return Curve(x, y, *np.full((2, len(x)), np.nan))


def _profile(profile: Profile, colour: str) -> list[Series]:
    x, y = np.array(profile.distance), 100 * np.array(profile.accuracy_difference)
    many = np.array(profile.pairs) >= _FEW_PAIRS
    return [
        Series(f"{_FEW_PAIRS} pairs or more", _line(x[many], y[many]), colour, "points"),
        Series("Fewer pairs", _line(x[~many], y[~many]), colour, "hollow"),
    ]


def _distribution(name: str, distribution: Distribution, colour: str) -> Series:
    shares = np.array(distribution.shares)
    label = f"{name} ({distribution.least:.3g} to {distribution.most:.3g})"
    return Series(label, _line(np.arange(1, len(shares) + 1) / len(shares), shares), colour)
