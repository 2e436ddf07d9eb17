"""The charts of a search with several objectives or with limits."""

from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from simnas.reports.search_page.axes import (
    BEST,
    OVER,
    STAR,
    WIDE,
    ValueAxis,
    figure_of,
    trial_places,
    with_legend,
)
from simnas.reports.search_page.hypervolume import Hypervolume
from simnas.search.views.snapshot import Snapshot
from simnas.support.aims import SIGNS


def metric_pairs(snapshot: Snapshot) -> dict[str, Figure]:
    """Return a chart for each pair of objectives, and for the first against each limited metric."""
    limited = [name for name in snapshot.limits if name not in snapshot.objectives]
    pairs = [*combinations(snapshot.objectives, 2), *((snapshot.objective, m) for m in limited)]
    charts = {f"{up} against {across}": _pair(snapshot, up, across) for up, across in pairs}
    return {title: chart for title, chart in charts.items() if chart}


def hypervolume_chart(snapshot: Snapshot, hypervolume: Hypervolume) -> Figure:
    axes = Figure(figsize=WIDE, layout="constrained").add_subplot()
    axes.step(trial_places(snapshot), hypervolume.shares, where="post", color=BEST)
    axes.plot(trial_places(snapshot)[-1], hypervolume.shares[-1], "o", ms=4, color=BEST)
    axes.set(xlabel="trial", ylabel="hypervolume", ylim=(0, 1.02))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure_of(axes)


def metric_axis(snapshot: Snapshot, name: str) -> ValueAxis:
    """Return an axis for a metric. The limits that some trial breaks are in sight."""
    values = snapshot.values_of(name)
    low, high = snapshot.limits.get(name, (None, None))
    kept = [low] if low is not None and (values < low).any() else []
    kept += [high] if high is not None and (values > high).any() else []
    if name == snapshot.objective:
        kept += values[snapshot.flags(snapshot.ranking[:1])].tolist()
    direction = snapshot.objectives.get(name, "maximize" if high is None else "minimize")
    return ValueAxis(values, name, direction, kept)


def draw_limits(axes: Axes, snapshot: Snapshot, up: str, across: str | None = None) -> None:
    """Draw a dashed line for each limit on the chart's metrics, if it is in sight."""
    label: str | None = "limit"
    for name, draw, ends in (
        (up, axes.axhline, axes.get_ylim()),
        (across, axes.axvline, axes.get_xlim()),
    ):
        for bound in snapshot.limits.get(name or "", ()):
            if bound is not None and ends[0] <= bound <= ends[1]:
                draw(bound, color=OVER, linestyle="--", linewidth=1, label=label)
                label = None


def _pair(snapshot: Snapshot, up: str, across: str) -> Figure | None:
    """Return the complete trials by two metrics, with the front, or else the best, picked out."""
    x, y = snapshot.values_of(across), snapshot.values_of(up)
    is_known = ~np.isnan(x + y)
    if not is_known.any():
        return None
    x_axis, y_axis = metric_axis(snapshot, across), metric_axis(snapshot, up)
    axes = y_axis.new_axes(WIDE, "")
    x_axis.lay_across(axes)
    has_several = len(snapshot.objectives) > 1
    on_front = snapshot.flags(snapshot.front if has_several else [])
    kinds = {
        "over": snapshot.flags(snapshot.over_a_limit),
        "complete": snapshot.flags(snapshot.ranking) & ~on_front,
        "front": on_front,
    }
    for kind, flags in kinds.items():
        y_axis.scatter(axes, x[flags & is_known], y[flags & is_known], kind, x_axis)
    if not has_several:
        best = snapshot.flags(snapshot.ranking[:1])
        axes.plot(x_axis.cut(x[best]), y[best], linestyle="", zorder=3, **STAR)
    elif [up, across] == list(snapshot.objectives) and on_front.any():
        # The best of the first objective comes first, so each step gives some of that up.
        order = np.argsort(-SIGNS[snapshot.direction] * y[on_front])
        corners = x_axis.cut(x[on_front][order]), y_axis.cut(y[on_front][order])
        axes.step(*corners, where="pre", color=BEST, linewidth=1.2)
    draw_limits(axes, snapshot, up, across)
    return with_legend(axes)
