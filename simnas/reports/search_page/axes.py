"""The axes and colours that the charts of a search's report share."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from simnas.reports.search_page.outliers import usual_span
from simnas.search.views.snapshot import Snapshot
from simnas.support.arrays import Floats

COLOURS = {"complete": "#0072B2", "stopped": "#E69F00", "failed": "#8C8C8C", "pending": "#009E73"}
BEST, OVER = "#D55E00", "#882255"
WIDE, SMALL = (5.0, 3.4), (3.6, 2.7)
DOTS: dict[str, dict[str, Any]] = {
    "stopped": {"label": "stopped (estimate)", "color": COLOURS["stopped"], "linewidths": 0},
    "over": {"label": "over a limit", "facecolors": "none", "edgecolors": OVER, "linewidths": 0.8},
    "complete": {"label": "complete", "color": COLOURS["complete"], "linewidths": 0},
    "front": {"label": "front", "color": BEST, "linewidths": 1.5, "alpha": 1, "zorder": 3},
}
"""How each kind of trial is drawn."""
STAR: dict[str, Any] = {"marker": "*", "ms": 13, "color": BEST, "mec": "white", "mew": 0.6}
_LOG_RATIO = 30  # Values that span this ratio get a logarithmic axis.


class ValueAxis:
    """An axis that the bulk of a metric's values fills. Bad outliers are drawn at its rim."""

    def __init__(
        self, values: Floats, name: str, direction: str, kept: Sequence[float] = ()
    ) -> None:
        """Fit the axis to the values, and stretch it to those that must be `kept` in sight."""
        self._label = shortened(name, 30)
        falls = direction == "minimize"
        finite = values[np.isfinite(values)]
        least, usual = np.quantile(finite, [0, 0.8])
        self._is_log = falls and min([least, *kept]) > 0 and usual > _LOG_RATIO * least
        # These are costs, so that the bad side is the upper one in either direction.
        sign = 1 if falls else -1
        best, worst = usual_span(sign * self._scaled(finite))
        shown = np.array([sign * best, sign * worst, *self._scaled(np.array(kept))])
        margin = 0.06 * (np.ptp(shown) or abs(best) or 1)
        ends = np.array([shown.min() - margin, shown.max() + margin])
        self.ends: Floats = 10 ** np.clip(ends, -300, 300) if self._is_log else ends

    def new_axes(self, size: tuple[float, float], x_label: str) -> Axes:
        """Return a chart on which this is the vertical axis."""
        axes = Figure(figsize=size, layout="constrained").add_subplot()
        axes.set(yscale="log" if self._is_log else "linear", ylim=self.ends)
        if self._is_log:
            tick_logarithms(axes.yaxis, *self.ends)
        axes.set(xlabel=x_label, ylabel=self._label)
        return axes

    def lay_across(self, axes: Axes) -> None:
        """Make this a chart's horizontal axis."""
        axes.set(xscale="log" if self._is_log else "linear", xlim=self.ends, xlabel=self._label)
        if self._is_log:
            tick_logarithms(axes.xaxis, *self.ends)
        else:
            axes.xaxis.set_major_locator(MaxNLocator(5))

    def scatter(
        self, axes: Axes, x: Floats, y: Floats, kind: str, across: "ValueAxis | None" = None
    ) -> None:
        """Draw the trials of one kind. One beyond an axis is a triangle at its rim."""
        if not len(x):
            return
        cut_x, cut_y = across.cut(x) if across else x, self.cut(y)
        beyond = [y > cut_y, y < cut_y, x > cut_x, x < cut_x]
        markers = np.select(beyond, ["^", "v", ">", "<"], "o")
        style: dict[str, Any] = {"alpha": 0.75, "s": np.clip(3000 / len(x), 5, 20), **DOTS[kind]}
        for marker in dict.fromkeys(["o", *markers]):
            own = markers == marker
            axes.scatter(cut_x[own], cut_y[own], marker=marker, clip_on=marker == "o", **style)
            style["label"] = None

    def cut(self, values: Floats) -> Floats:
        return np.clip(values, *self.ends)

    def _scaled(self, values: Floats) -> Floats:
        return np.log10(values) if self._is_log else np.clip(values, -1e300, 1e300)


def tick_logarithms(axis: Axis, low: float, high: float) -> None:
    """Label a logarithmic axis in plain text, since the shared look switches formulas off."""
    if high < 4 * low:
        axis.set_major_locator(MaxNLocator(5))
    else:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 150 * low else (1,), numticks=6))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def trial_places(snapshot: Snapshot) -> Floats:
    """Return each trial's number. Earlier results stand before trial 0."""
    numbers = [trial.number for trial in snapshot.trials if trial.number is not None]
    return np.array([*range(len(numbers) - len(snapshot.trials), 0), *numbers], np.float64)


def shortened(label: str, length: int = 16) -> str:
    """Cut out a label's middle, since names of paths and processes differ at their ends."""
    label = " ".join(label.split())
    return label if len(label) <= length else f"{label[: length // 2]}…{label[1 - length // 2 :]}"


def with_legend(axes: Axes) -> Figure:
    figure = figure_of(axes)
    figure.legend(loc="outside lower center", ncols=5, handlelength=1.2, columnspacing=1)
    return figure


def figure_of(axes: Axes) -> Figure:
    return cast(Figure, axes.figure)
