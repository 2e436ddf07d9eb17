"""Chooses the range and the ticks of a panel's axes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, FuncFormatter, LogFormatter, MaxNLocator

from simnas.reports.parts import Curve, Panel

_THOUSANDS_FROM = 10_000  # From here on, a tick is written like 10k.
_MOST_ROOM_FOR_BARS = 0.5  # In a zoomed panel, this is a share of the lines' own height.
STEEP_START = 0.12  # A zoomed panel cuts off what rises in this share of its width.
_ROUND_STEPS = (1, 2, 2.5, 4, 5, 10)
_INCHES_AN_X_TICK, _MOST_Y_TICKS = 0.42, 7


def scale_axes(axes: Axes, panel: Panel, width: float) -> None:
    """Fit the axes to the panel, whose lines are drawn already and which is `width` inches wide."""
    x_ticks = int(width / _INCHES_AN_X_TICK)
    if panel.scatter:
        _scale_metrics(axes, panel, x_ticks)
    else:
        _scale_curves(axes, panel, x_ticks)


def _scale_metrics(axes: Axes, panel: Panel, x_ticks: int) -> None:
    axes.set(xscale="log" if panel.log_x else "linear", yscale="log" if panel.log_y else "linear")
    if not panel.log_x:
        axes.xaxis.set_major_locator(MaxNLocator(x_ticks, steps=_ROUND_STEPS))
    for axis in (axes.xaxis, axes.yaxis):
        is_large = max(axis.get_data_interval()) >= _THOUSANDS_FROM
        plain = FuncFormatter(lambda value, _: _tick(value))
        axis.set_major_formatter(EngFormatter(sep="") if is_large else plain)


def _scale_curves(axes: Axes, panel: Panel, x_ticks: int) -> None:
    is_whole = panel.zoom or panel.log_y
    axes.xaxis.set_major_locator(MaxNLocator(x_ticks, steps=_ROUND_STEPS, integer=is_whole))
    axes.yaxis.set_major_locator(MaxNLocator(_MOST_Y_TICKS, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: _tick(x, axes.get_xlim()[1])))
    curves = [series.curve for series in panel.series if len(series.curve.x)]
    _, right = axes.get_xlim()
    if not curves or curves[0].x[0] < right / 2:
        axes.set_xlim(left=0)
    if not curves:
        axes.text(0.5, 0.5, "Too few predictions", ha="center", transform=axes.transAxes)
    elif panel.log_y:
        axes.set(yscale="log", xlim=(0, max(curve.x[-1] for curve in curves)))
        axes.set_ylim(bottom=max(axes.get_ylim()[0], 0.9 * panel.least))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: _tick(y)))
        axes.yaxis.set_minor_formatter(_PlainLogFormatter(minor_thresholds=(1, 0.4)))
    elif panel.zoom:
        _zoom(axes, curves, panel.falls)


def _zoom(axes: Axes, curves: list[Curve], falls: bool) -> None:
    """Fit the vertical axis to what the curves do after their steep start."""
    if falls:
        curves = [Curve(x, -y, -high, -low) for x, y, low, high in curves]
    end = max(curve.x[-1] for curve in curves)
    low = min(np.interp(STEEP_START * end, curve.x, curve.y) for curve in curves)
    late = [(curve, curve.x >= STEEP_START * curve.x[-1]) for curve in curves]
    best = max(curve.y[is_late].max() for curve, is_late in late)
    high = max(np.fmax(curve.y, curve.high)[is_late].max() for curve, is_late in late)
    if best > low:  # The long bars of a few seeds must not flatten the lines.
        high = min(high, best + _MOST_ROOM_FOR_BARS * (best - low))
    axes.set_xlim(right=end)
    axes.ticklabel_format(axis="y", useOffset=False)
    if high > low:
        bottom, top = low - 0.15 * (high - low), high + 0.04 * (high - low)
        axes.set_ylim((-top, -bottom) if falls else (bottom, top))


def _tick(x: float, end_of_axis: float = 0) -> str:
    """Write a tick. Given the end of its axis, 5,000 is written as 5k if 10k stands beside it."""
    is_in_thousands = x > 0 and max(x, end_of_axis) >= _THOUSANDS_FROM
    return f"{x / 1000:,.10g}k" if is_in_thousands else f"{x:,.10g}"


class _PlainLogFormatter(LogFormatter):
    """Labels the ticks that Matplotlib would, but as 0.2 and not as 2e-01."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return super().__call__(x, pos) and _tick(x)
