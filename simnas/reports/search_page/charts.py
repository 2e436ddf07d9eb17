"""The charts of a search's report. Each is small, so that its text is legible on a phone."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from simnas.reports.search_page.words import spelled
from simnas.search.snapshot import Snapshot, finite_curve
from simnas.support.arrays import Flags, Floats

COLOURS = {"complete": "#0072B2", "stopped": "#E69F00", "failed": "#8C8C8C", "pending": "#009E73"}
_BEST = "#D55E00"
_WIDE, _SMALL = (5.0, 3.4), (3.6, 2.7)
_LOG_RATIO = 30  # Values that span this ratio get a logarithmic axis.
_FENCE = 3  # A value that lies this many spreads beyond the bulk is an outlier.
_LEAP = 100  # So is every value past a gap that is this many times the spread before it.
_MOST_CURVES, _MOST_OPTIONS, _MOST_LABELLED_WORKERS = 500, 12, 16
_MOST_TICKED_VALUES = 7
_TIME_UNITS = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}


class ValueAxis:
    """A vertical axis that the bulk of the values fills. Bad outliers are drawn at its rim."""

    def __init__(self, values: Floats, snapshot: Snapshot) -> None:
        self._label = _shortened(snapshot.objective, 30)
        self._falls = snapshot.direction == "minimize"
        finite = values[np.isfinite(values)]
        least, usual = np.quantile(finite, [0, 0.8])
        self._is_log = self._falls and least > 0 and usual > _LOG_RATIO * least
        scaled = np.log10(finite) if self._is_log else np.clip(finite, -1e300, 1e300)
        # These are costs, so that the bad side is the upper one in either direction.
        costs = scaled if self._falls else -scaled
        costs = _before_a_leap(np.sort(costs))
        best, bulk = np.quantile(costs, [0, 0.8])
        worst = costs[costs <= bulk + _FENCE * (bulk - best)].max() if bulk > best else costs.max()
        ends = np.sort(np.array([best, worst]) * (1 if self._falls else -1))
        limits = ends + np.array([-1, 1]) * 0.06 * (np.ptp(ends) or abs(best) or 1)
        self._limits = 10 ** np.clip(limits, -300, 300) if self._is_log else limits

    def new_axes(self, size: tuple[float, float], x_label: str) -> Axes:
        axes = Figure(figsize=size, layout="constrained").add_subplot()
        axes.set(yscale="log" if self._is_log else "linear", ylim=self._limits)
        if self._is_log:
            _tick_logarithms(axes.yaxis, *self._limits)
        axes.set(xlabel=x_label, ylabel=self._label)
        return axes

    def scatter(self, axes: Axes, x: Floats, y: Floats, state: str) -> None:
        """Draw the trials of one state. One beyond the axis is a triangle at its rim."""
        cut = self.cut(y)
        size = float(np.clip(3000 / max(len(x), 1), 5, 20))
        style = {"color": COLOURS[state], "linewidths": 0, "alpha": 0.75, "s": size}
        if len(x):
            label = "stopped (estimate)" if state == "stopped" else state
            axes.scatter(x[cut == y], y[cut == y], label=label, **style)  # type: ignore[arg-type]
        for marker, beyond in (("^", y > cut), ("v", y < cut)):
            axes.scatter(x[beyond], cut[beyond], marker=marker, clip_on=False, **style)  # type: ignore[arg-type]

    def cut(self, values: Floats) -> Floats:
        return np.clip(values, *self._limits)


class Charts:
    """Draws the charts of one search. A method returns None if it has nothing to show."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._trials = snapshot, snapshot.trials
        self._states = np.array([trial.state for trial in self._trials], str)
        self._values = snapshot.final_values
        self._best = self._trials.index(snapshot.ranking[0]) if snapshot.ranking else None
        self._axis = ValueAxis(self._values, snapshot) if np.isfinite(self._values).any() else None

    def progress(self) -> Figure | None:
        """Return each trial's value, and the best so far. Earlier results stand before trial 0."""
        if self._axis is None:
            return None
        earlier = sum(trial.number is None for trial in self._trials)
        numbers = [trial.number for trial in self._trials if trial.number is not None]
        x = np.array([*range(-earlier, 0), *numbers], np.float64)
        axes = self._axis.new_axes(_WIDE, "trial")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        better = np.fmin if self._snapshot.direction == "minimize" else np.fmax
        so_far = better.accumulate(np.where(self._states == "complete", self._values, np.nan))
        axes.step(x, self._axis.cut(so_far), where="post", color=_BEST, label="best so far")
        self._draw_trials(self._axis, axes, x, np.ones(len(x), bool))
        return _with_legend(axes)

    def curves(self) -> Figure | None:
        """Return the reported values by step. Of very many trials, an even sample is drawn."""
        curves = {at: finite_curve(trial) for at, trial in enumerate(self._trials)}
        places = [at for at, curve in curves.items() if curve]
        if not places:
            return None
        shown = places[:: -(-len(places) // _MOST_CURVES)]
        is_best_shown = self._best in places
        fitted = [*shown, self._best] if self._best is not None and is_best_shown else shown
        values = np.array([value for at in fitted for _, value in curves[at]])
        axis = ValueAxis(values, self._snapshot)
        axes = axis.new_axes(_WIDE, "step")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        opacity = float(np.clip(40 / len(shown), 0.25, 0.8))
        for state in ("failed", "stopped", "complete", "pending"):
            if lines := [np.array(curves[at]) for at in shown if self._states[at] == state]:
                colour = COLOURS[state]
                axes.add_collection(LineCollection(lines, colors=colour, lw=0.8, alpha=opacity))
                steps, last = np.array([line[-1] for line in lines]).T
                axes.plot(steps, axis.cut(last), "o", ms=2.5, color=colour, clip_on=False)
                axes.plot([], [], color=colour, label=state)
        if self._best is not None and is_best_shown:
            axes.plot(*np.transpose(curves[self._best]), color=_BEST, linewidth=2, label="best")
        return _with_legend(axes)

    def parameter(self, name: str) -> Figure | None:
        """Return the value against a parameter, in the trials in which that is active."""
        column = self._snapshot.parameters[name]
        if self._axis is None or column.nunique() < 2:
            return None
        axes = self._axis.new_axes(_SMALL, "")
        if (x := self._snapshot.numbers(name)) is None:
            labels = column.astype(object).map(spelled)[column.notna()]
            options = sorted(labels.value_counts().index[:_MOST_OPTIONS])
            places = labels.map({option: at for at, option in enumerate(options)})
            x = places.reindex(column.index).to_numpy(np.float64)
            x = x + np.random.default_rng(0).uniform(-0.2, 0.2, len(x))
            _label_options(axes, options, total=column.nunique())
        else:
            _scale_numbers(axes, np.unique(x[~np.isnan(x)]), self._snapshot.is_logarithmic(name))
        self._draw_trials(self._axis, axes, x, ~np.isnan(x))
        return _figure_of(axes)

    def timeline(self) -> Figure | None:
        """Return a bar for each trial in its worker's row. A pending one runs to the last event."""
        timed = [(trial, trial.started) for trial in self._trials if trial.started is not None]
        if not timed:
            return None
        first = min(started for _, started in timed)
        last = max(trial.ended or started for trial, started in timed)
        unit = next((name for name, size in _TIME_UNITS.items() if last - first > 3 * size), None)
        seconds = _TIME_UNITS[unit := unit or "seconds"]
        workers = sorted({str(trial.worker) for trial, _ in timed}, key=lambda w: (len(w), w))
        rows = {worker: row for row, worker in enumerate(workers)}
        height = float(np.clip(1.2 + 0.3 * len(workers), 1.9, _WIDE[1]))
        axes = Figure(figsize=(_WIDE[0], height), layout="constrained").add_subplot()
        for state, colour in COLOURS.items():
            bars = [
                _bar(
                    (started - first) / seconds,
                    ((trial.ended or last) - first) / seconds,
                    rows[str(trial.worker)],
                )
                for trial, started in timed
                if trial.state == state
            ]
            if bars:
                rim = "white" if len(timed) < 60 * len(workers) else "none"
                axes.add_collection(PolyCollection(bars, fc=colour, ec=rim, lw=0.4, label=state))
        axes.autoscale_view()
        axes.set(xlabel=f"{unit} since the first trial began", ylim=(len(workers) - 0.4, -0.6))
        labelled = workers[:: -(-len(workers) // _MOST_LABELLED_WORKERS)]
        names = ["" if worker == "None" else _shortened(worker) for worker in labelled]
        axes.set_yticks([rows[worker] for worker in labelled], names)
        axes.set_ylabel("worker")
        axes.grid(axis="y", visible=False)
        return _with_legend(axes)

    def _draw_trials(self, axis: ValueAxis, axes: Axes, x: Floats, shown: Flags) -> None:
        """Draw a dot for each trial with a value, a tick for each failure, a star for the best."""
        for state in ("stopped", "complete"):
            own = shown & (self._states == state) & ~np.isnan(self._values)
            axis.scatter(axes, x[own], self._values[own], state)
        if (failed := x[shown & (self._states == "failed")]).size:
            above = np.full(len(failed), 1.04)
            place = {"transform": axes.get_xaxis_transform(), "clip_on": False}
            axes.plot(failed, above, "x", ms=4, color=COLOURS["failed"], label="failed", **place)  # type: ignore[arg-type]
        if self._best is not None and shown[self._best]:
            best = self._values[self._best]
            axes.plot(x[self._best], best, "*", ms=13, color=_BEST, mec="white", mew=0.6)


def _before_a_leap(costs: Floats) -> Floats:
    """Return ascending costs up to a huge gap, if most of them lie before it."""
    spreads = costs[:-1] - costs[0]
    leaps = np.flatnonzero((np.diff(costs) > _LEAP * spreads) & (spreads > 0))
    late = leaps[leaps >= len(costs) // 2]
    return costs[: late[0] + 1] if len(late) else costs


def _tick_logarithms(axis: Axis, low: float, high: float) -> None:
    """Label a logarithmic axis in plain text, since the shared look switches formulas off."""
    if high < 4 * low:
        axis.set_major_locator(MaxNLocator(5))
    else:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 150 * low else (1,), numticks=6))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def _bar(start: float, end: float, row: int) -> list[tuple[float, float]]:
    return [(start, row - 0.35), (end, row - 0.35), (end, row + 0.35), (start, row + 0.35)]


def _label_options(axes: Axes, options: Sequence[str], total: int) -> None:
    labels = list(map(_shortened, options))
    is_crowded = len(labels) * max(map(len, labels)) > 32
    slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axes.set_xticks(range(len(labels)), labels, minor=False, size=8.5, **slant)
    axes.set_xlim(-0.6, len(labels) - 0.4)
    if total > len(options):
        axes.set_xlabel(f"the {len(options)} most tried of {total:,} options")


def _scale_numbers(axes: Axes, values: Floats, is_log: bool) -> None:
    if is_log:
        axes.set_xscale("log")
        _tick_logarithms(axes.xaxis, values[0], values[-1])
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=bool((values % 1 == 0).all())))
    is_short = all(len(f"{value:g}") <= 6 for value in values[:_MOST_TICKED_VALUES])
    if len(values) <= _MOST_TICKED_VALUES and is_short:
        axes.set_xticks(values, [f"{value:g}" for value in values])
        axes.minorticks_off()


def _shortened(label: str, length: int = 16) -> str:
    """Cut out a label's middle, since names of paths and processes differ at their ends."""
    label = " ".join(label.split())
    return label if len(label) <= length else f"{label[: length // 2]}…{label[1 - length // 2 :]}"


def _with_legend(axes: Axes) -> Figure:
    figure = _figure_of(axes)
    figure.legend(loc="outside lower center", ncols=5, handlelength=1.2, columnspacing=1)
    return figure


def _figure_of(axes: Axes) -> Figure:
    return cast(Figure, axes.figure)
