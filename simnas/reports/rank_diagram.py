"""Draws a critical-difference diagram (Demšar, 2006)."""

from math import ceil

from matplotlib.axes import Axes

from simnas.reports.parts import RankDiagram

# Heights are in rows of text, counted downwards from the axis of places.
_FIRST_BAR, _BETWEEN_BARS = 0.5, 0.35
_RULER_HEIGHT = -1.7
_INCHES_A_ROW, _INCHES_A_LETTER, _AXIS_INCHES = 0.26, 0.075, 4.6
_INK = "#1a1a1a"


def diagram_size(diagram: RankDiagram) -> tuple[float, float]:
    """Return the width and the height that the diagram needs, in inches."""
    labels = 2 * _INCHES_A_LETTER * max(len(label) for label in diagram.places)
    rows = _first_label_row(diagram) + ceil(len(diagram.places) / 2) - _RULER_HEIGHT
    return _AXIS_INCHES + labels, 0.7 + _INCHES_A_ROW * rows


def draw_diagram(axes: Axes, diagram: RankDiagram) -> None:
    """Draw each method at its average place, with the better half labelled on the left."""
    count = len(diagram.places)
    left, right = 0.9, count + 0.1
    axes.plot([1, count], [0, 0], color=_INK, linewidth=1)
    for tick in range(1, count + 1):
        axes.plot([tick, tick], [0, -0.2], color=_INK, linewidth=1)
        axes.text(tick, -0.35, str(tick), ha="center", va="bottom")

    first_row = _first_label_row(diagram)
    for position, (label, place) in enumerate(diagram.places.items()):
        on_left = position < count / 2
        row = first_row + (position if on_left else count - 1 - position)
        edge = left if on_left else right
        axes.plot([place, place, edge], [0, row, row], color=_INK, linewidth=0.8)
        text = f" {label}: {place:.2f} "
        axes.text(edge, row, text, ha="right" if on_left else "left", va="center")

    for number, (first, last) in enumerate(alike_groups(diagram)):
        row = _FIRST_BAR + _BETWEEN_BARS * number
        axes.plot([first, last], [row, row], color="#0072B2", linewidth=4, solid_capstyle="round")

    # With few benchmarks, the ruler is longer than the axis.
    ruler = [1, 1 + diagram.critical_difference]
    axes.plot(ruler, [_RULER_HEIGHT] * 2, color=_INK, linewidth=1, marker="|", clip_on=False)
    caption = f"Critical difference: {diagram.critical_difference:.2f}"
    axes.text(1, _RULER_HEIGHT - 0.25, caption, va="bottom", fontsize=8.5)
    axes.set(xlim=(left, right), ylim=(first_row + ceil(count / 2) - 0.5, _RULER_HEIGHT - 1))
    axes.set_axis_off()


def alike_groups(diagram: RankDiagram) -> list[tuple[float, float]]:
    """Return the first and last place of each largest group within the critical difference."""
    places = sorted(diagram.places.values())
    groups: list[tuple[float, float]] = []
    for position, first in enumerate(places):
        near = [p for p in places[position + 1 :] if p - first < diagram.critical_difference]
        if near and (not groups or near[-1] > groups[-1][1]):
            groups.append((first, near[-1]))
    return groups


def _first_label_row(diagram: RankDiagram) -> float:
    return _FIRST_BAR + _BETWEEN_BARS * len(alike_groups(diagram)) + 0.5
