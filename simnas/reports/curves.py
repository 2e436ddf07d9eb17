"""The charts that follow searches over their budget."""

from collections.abc import Sequence

import numpy as np

from simnas.experiments.plan import Arm, FigureSpec
from simnas.reports.labels import (
    AXES,
    benchmark_heading,
    benchmark_name,
    listed,
    pretty_settings,
    provenance,
    source_note,
)
from simnas.reports.outcomes import Outcome
from simnas.reports.parts import Chart, Panel, Series
from simnas.support.correlations import FEWEST_POINTS

_CORRELATIONS = {"pearson": "Pearson's r", "spearman": "Spearman's ρ", "kendall": "Kendall's τ"}
_MEANS = (
    "Lines show the best cell found so far, as means over the seeds, and bars are 95% confidence "
    "intervals. The legend gives the means at the end. The steep start is cut off."
)
_CARRIED_FORWARD = (
    "Runs end at different points, and a finished run's last value is carried forward. A diamond "
    "marks where half of a curve's runs have ended. The curve is faint from there on."
)


def accuracy_chart(figure: FigureSpec, outcomes: Sequence[Outcome]) -> Chart:
    """Show the best accuracy so far of every arm, with a panel for each comparison."""
    one_benchmark = len(outcomes) == 1
    panels = []
    for outcome in outcomes:
        for comparison in figure.comparisons_on(outcome.experiment):
            headings = [] if one_benchmark else [benchmark_heading(outcome)]
            if comparison.title:
                headings.append(comparison.title)
            series = _best_first(outcome, comparison.arms)
            panels.append(_accuracy_panel(outcome, series, ". ".join(headings)))
    title = f"{figure.title}: {benchmark_name(outcomes[0])}" if one_benchmark else figure.title
    notes = [*map(provenance, outcomes), _MEANS, *notes_on_ends(panels)]
    return Chart(figure.name, title, panels, source_note(outcomes), notes)


def robustness_chart(figure: FigureSpec, outcomes: Sequence[Outcome]) -> Chart:
    """Show one algorithm with the paper's settings, and with the best and worst of its grid."""
    panels = []
    for outcome in outcomes:
        grid = [arm.configuration for arm in figure.arms_on(outcome.experiment)]
        series = []
        for role, item in outcome.used_best_worst(grid).items():
            settings, final = pretty_settings(item, outcome), outcome.accuracy(item).mean
            label = f"{role.capitalize()} ({settings}): {final:.2f}"
            curve = outcome.accuracy_curve(item)
            series.append(Series(label, curve, item.algorithm, role, outcome.half_ended(item)))
        panels.append(_accuracy_panel(outcome, series, benchmark_heading(outcome)))
    method = "The best and the worst settings of the grid are picked on these same seeds."
    notes = [*map(provenance, outcomes), _MEANS, method, *notes_on_ends(panels)]
    return Chart(figure.name, figure.title, panels, source_note(outcomes), notes)


def correlation_chart(figure: FigureSpec, outcomes: Sequence[Outcome]) -> Chart:
    """Show how well each arm's predictions agree with the benchmark, by three measures."""
    (outcome,) = outcomes
    experiment = outcome.experiment
    series: dict[str, list[Series]] = {name: [] for name in _CORRELATIONS}
    arms = figure.arms_on(experiment)
    for arm in arms:
        half_ended = outcome.half_ended(arm.configuration)
        for name in _CORRELATIONS:
            curve, shares = outcome.correlation_curve(arm.configuration, name)
            series[name].append(
                Series(arm.label, curve, arm.colour, half_ended=half_ended, shares=shares)
            )
    x_label, source = AXES[experiment.axis], str(experiment.source)
    panels = [
        Panel(name.capitalize(), x_label, y_label, series[name], source)
        for name, y_label in _CORRELATIONS.items()
    ]
    method = (
        "Lines are means and bars span the first to the third quartile, over the runs that have "
        f"a correlation. A line begins once {outcome.least_correlations} of the runs have one, "
        "and is faint while fewer than half do."
    )
    title = f"{figure.title}: {benchmark_name(outcome)}"
    notes = [provenance(outcome), method, _on_late_starts(outcome, arms), *notes_on_ends(panels)]
    return Chart(figure.name, title, panels, source_note(outcomes), notes)


def notes_on_ends(panels: Sequence[Panel]) -> list[str]:
    """Return the note that explains the marks of finished runs, if any curve has them."""
    is_marked = any(series.half_ended for panel in panels for series in panel.series)
    return [_CARRIED_FORWARD] if is_marked else []


def _on_late_starts(outcome: Outcome, arms: Sequence[Arm]) -> str:
    """Say why no curve of correlations begins at the start, and how long each arm takes."""
    reason = (
        "There are no correlations at the start, since a search must train its first cells before "
        f"it predicts any, and a correlation needs {FEWEST_POINTS} predictions, not all equal."
    )
    waits = []
    for arm in arms:
        queries = np.median(outcome.finals(arm.configuration)["first_kendall_at"])
        if np.isfinite(queries):
            waits.append(f"{queries:,.0f} cells with {arm.label}")
    if not waits:
        return reason
    return f"{reason} By its first correlation, the median run has trained {listed(waits)}."


def _best_first(outcome: Outcome, arms: Sequence[Arm]) -> list[Series]:
    """Return each arm's accuracy curve, labelled with its final mean."""
    series = []
    for arm in sorted(arms, key=lambda arm: -outcome.accuracy(arm.configuration).mean):
        label = f"{arm.label}: {outcome.accuracy(arm.configuration).mean:.2f}"
        curve = outcome.accuracy_curve(arm.configuration)
        series.append(
            Series(label, curve, arm.colour, half_ended=outcome.half_ended(arm.configuration))
        )
    return series


def _accuracy_panel(outcome: Outcome, series: list[Series], title: str) -> Panel:
    experiment = outcome.experiment
    if outcome.measure == "valid" and not experiment.noise_free:
        # The best of many noisy values is partly luck, so it is not the cell's own accuracy.
        y_label = "Best validation accuracy (%)"
    else:
        y_label = f"{outcome.measure_name.capitalize()} (%)"
    x_label, source = AXES[experiment.axis], str(experiment.source)
    return Panel(title, x_label, y_label, series, source, zoom=True)
