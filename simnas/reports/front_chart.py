"""The chart that sets the fronts which searches found beside a table's true front."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from simnas.benchmarks.base import Source
from simnas.experiments.plan import FigureSpec
from simnas.reports.labels import benchmark_heading, source_note, sources_of
from simnas.reports.outcomes import Outcome
from simnas.reports.parts import Chart, Panel, Series, plain_line
from simnas.support.arrays import Floats

_MOST_METHODS = 3  # The points of more would hide one another.
_MARKERS = ("first front", "second front", "third front")
_LOGARITHMIC_RATIO = 30


def front_chart(figure: FigureSpec, outcomes: Sequence[Outcome]) -> Chart:
    """Show the median run of the leading methods, with a panel for each pair of objectives."""
    panels = []
    for outcome in outcomes:
        experiment, source = outcome.experiment, outcome.experiment.source
        arms = figure.arms_on(experiment)
        leaders = sorted(arms, key=lambda arm: outcome.mean_shortfall(arm.configuration))
        names, true = list(source.objectives), np.array(experiment.true_front)
        found = {}
        for arm in leaders[:_MOST_METHODS]:
            run = outcome.median_run(arm.configuration)
            found[arm] = np.array([cell.means for cell in run.front]).reshape(-1, len(names))
        for y, x in combinations(range(len(names)), 2):
            series = [
                Series(arm.label, plain_line(points[:, x], points[:, y]), arm.colour, marker)
                for (arm, points), marker in zip(found.items(), _MARKERS, strict=False)
            ]
            series.append(_true_series(true[:, x], true[:, y], source, names[x]))
            panels.append(
                Panel(
                    benchmark_heading(outcome),
                    _axis_label(source, names[x]),
                    _axis_label(source, names[y]),
                    series,
                    str(source),
                    log_x=_spans_magnitudes(true[:, x]),
                    log_y=source.objectives[names[y]] == "minimize"
                    and _spans_magnitudes(true[:, y]),
                    scatter=True,
                )
            )
    method = (
        f"Of up to {_MOST_METHODS} leading methods, the front of the median run is shown. "
        "A point is a cell's mean over its repeats."
    )
    notes = [*sources_of(outcomes), method]
    return Chart(figure.name, figure.title, panels, source_note(outcomes), notes)


def _true_series(x: Floats, y: Floats, source: Source, x_name: str) -> Series:
    """Return the staircase that no cell gets past, or with more objectives the front's points."""
    if len(source.objectives) > 2:
        return Series("True front", plain_line(x, y), "true front", "cloud")
    best_first = np.argsort(x if source.objectives[x_name] == "minimize" else -x)
    return Series("True front", plain_line(x[best_first], y[best_first]), "true front", "stairs")


def _axis_label(source: Source, name: str) -> str:
    return f"{name} ({'lower' if source.objectives[name] == 'minimize' else 'higher'} is better)"


def _spans_magnitudes(values: Floats) -> bool:
    return bool(0 < _LOGARITHMIC_RATIO * values.min() < values.max())
