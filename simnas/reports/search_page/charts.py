"""The charts of a search's report. Each is small, so that its text is legible on a phone."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simnas.reports.search_page.axes import (
    BEST,
    COLOURS,
    SMALL,
    STAR,
    WIDE,
    ValueAxis,
    figure_of,
    shortened,
    tick_logarithms,
    trial_places,
    with_legend,
)
from simnas.reports.search_page.front_charts import draw_limits, metric_axis
from simnas.reports.search_page.words import spelled
from simnas.search.views.snapshot import Snapshot, finite_curve
from simnas.support.arrays import Flags, Floats

_MOST_CURVES, _MOST_OPTIONS, _MOST_LABELLED_WORKERS = 500, 12, 16
_MOST_TICKED_VALUES = 7
_TIME_UNITS = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}


class Charts:
    """Draws the charts of one search. A method returns None if it has nothing to show."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._trials = snapshot, snapshot.trials
        self._states = np.array([trial.state for trial in self._trials], str)
        self._values = snapshot.final_values
        self._best = self._trials.index(snapshot.ranking[0]) if snapshot.ranking else None
        has_values = np.isfinite(self._values).any()
        self._axis = metric_axis(snapshot, snapshot.objective) if has_values else None
        self._kinds = np.where(snapshot.flags(snapshot.over_a_limit), "over", self._states)

    def progress(self) -> Figure | None:
        """Return each trial's value, and the best so far. Earlier results stand before trial 0."""
        if self._axis is None:
            return None
        x = trial_places(self._snapshot)
        axes = self._axis.new_axes(WIDE, "trial")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        better = np.fmin if self._snapshot.direction == "minimize" else np.fmax
        so_far = better.accumulate(np.where(self._kinds == "complete", self._values, np.nan))
        axes.step(x, self._axis.cut(so_far), where="post", color=BEST, label="best so far")
        self._draw_trials(self._axis, axes, x, np.ones(len(x), bool))
        draw_limits(axes, self._snapshot, self._snapshot.objective)
        return with_legend(axes)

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
        axis = ValueAxis(values, self._snapshot.objective, self._snapshot.direction)
        axes = axis.new_axes(WIDE, "step")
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
            axes.plot(*np.transpose(curves[self._best]), color=BEST, linewidth=2, label="best")
        return with_legend(axes)

    def parameter(self, name: str) -> Figure | None:
        """Return the value against a parameter, in the trials in which that is active."""
        column = self._snapshot.parameters[name]
        if self._axis is None or column.nunique() < 2:
            return None
        axes = self._axis.new_axes(SMALL, "")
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
        return figure_of(axes)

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
        height = float(np.clip(1.2 + 0.3 * len(workers), 1.9, WIDE[1]))
        axes = Figure(figsize=(WIDE[0], height), layout="constrained").add_subplot()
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
        names = ["" if worker == "None" else shortened(worker) for worker in labelled]
        axes.set_yticks([rows[worker] for worker in labelled], names)
        axes.set_ylabel("worker")
        axes.grid(axis="y", visible=False)
        return with_legend(axes)

    def _draw_trials(self, axis: ValueAxis, axes: Axes, x: Floats, shown: Flags) -> None:
        """Draw a dot for each trial with a value, a tick for each failure, a star for the best."""
        for kind in ("stopped", "over", "complete"):
            own = shown & (self._kinds == kind) & ~np.isnan(self._values)
            axis.scatter(axes, x[own], self._values[own], kind)
        if (failed := x[shown & (self._states == "failed")]).size:
            above = np.full(len(failed), 1.04)
            place = {"transform": axes.get_xaxis_transform(), "clip_on": False}
            axes.plot(failed, above, "x", ms=4, color=COLOURS["failed"], label="failed", **place)  # type: ignore[arg-type]
        if self._best is not None and shown[self._best]:
            best = self._values[self._best]
            axes.plot(x[self._best], best, **STAR)


def _bar(start: float, end: float, row: int) -> list[tuple[float, float]]:
    return [(start, row - 0.35), (end, row - 0.35), (end, row + 0.35), (start, row + 0.35)]


def _label_options(axes: Axes, options: Sequence[str], total: int) -> None:
    labels = list(map(shortened, options))
    is_crowded = len(labels) * max(map(len, labels)) > 32
    slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axes.set_xticks(range(len(labels)), labels, minor=False, size=8.5, **slant)
    axes.set_xlim(-0.6, len(labels) - 0.4)
    if total > len(options):
        axes.set_xlabel(f"the {len(options)} most tried of {total:,} options")


def _scale_numbers(axes: Axes, values: Floats, is_log: bool) -> None:
    if is_log:
        axes.set_xscale("log")
        tick_logarithms(axes.xaxis, values[0], values[-1])
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=bool((values % 1 == 0).all())))
    is_short = all(len(f"{value:g}") <= 6 for value in values[:_MOST_TICKED_VALUES])
    if len(values) <= _MOST_TICKED_VALUES and is_short:
        axes.set_xticks(values, [f"{value:g}" for value in values])
        axes.minorticks_off()
