"""Draws a critical-difference diagram (Demšar, 2006)."""

from math import ceil

from matplotlib.figure import Figure

from simnas.reports.parts import RankDiagram
from simnas.reports.text_metrics import LINE_SPACING, height_of, width_of, wrapped

# Heights are in rows of text, counted downwards from the axis of ranks.
_FIRST_BAR, _BETWEEN_BARS = 0.5, 0.35
_RULER_HEIGHT = -1.7
_BETWEEN_LABELS, _WIDEST_LABEL, _BESIDE_LABEL = 0.06, 2.3, 0.1  # These are in inches.
_INK = "#1a1a1a"


def draw_diagram(figure: Figure, diagram: RankDiagram, bottom: float) -> None:
    """Draw each method at its average rank, with the better half labelled on the left.

    The diagram begins `bottom` inches above the figure's edge, and gives the figure its height.
    """
    labels = [wrapped(f"{name}: {rank:.2f}", _WIDEST_LABEL) for name, rank in diagram.ranks.items()]
    count, first_row = len(labels), _first_label_row(diagram)
    top_row, last_row = _RULER_HEIGHT - 1.1, first_row + ceil(count / 2) - 0.5
    height = (last_row - top_row) * (max(map(height_of, labels)) + _BETWEEN_LABELS)
    figure.set_figheight(bottom + height)
    margin = (max(map(width_of, labels)) + _BESIDE_LABEL) / figure.get_figwidth()
    below = bottom / figure.get_figheight()
    axes = figure.add_axes((margin, below, 1 - 2 * margin, 1 - below))

    left, right = 0.9, count + 0.1
    axes.plot([1, count], [0, 0], color=_INK, linewidth=1)
    for tick in range(1, count + 1):
        axes.plot([tick, tick], [0, -0.2], color=_INK, linewidth=1)
        axes.text(tick, -0.35, str(tick), ha="center", va="bottom")

    for position, (label, rank) in enumerate(zip(labels, diagram.ranks.values(), strict=True)):
        on_left = position < count / 2
        row = first_row + (position if on_left else count - 1 - position)
        edge = left if on_left else right
        axes.plot([rank, rank, edge], [0, row, row], color=_INK, linewidth=0.8)
        side, offset = ("right", (-3, 0)) if on_left else ("left", (3, 0))
        text = axes.annotate(label, (edge, row), offset, textcoords="offset points")
        text.set(ha=side, va="center", linespacing=LINE_SPACING)

    for number, (first, last) in enumerate(alike_groups(diagram)):
        row = _FIRST_BAR + _BETWEEN_BARS * number
        axes.plot([first, last], [row, row], color="#0072B2", linewidth=3, solid_capstyle="round")

    # With few benchmarks, the ruler is longer than the axis.
    ruler = [1, 1 + diagram.critical_difference]
    axes.plot(ruler, [_RULER_HEIGHT] * 2, color=_INK, linewidth=1, marker="|")
    caption = f"Critical difference: {diagram.critical_difference:.2f}"
    axes.text(1, _RULER_HEIGHT - 0.25, caption, va="bottom")
    axes.set(xlim=(left, max(right, ruler[1] + 0.1)), ylim=(last_row, top_row))
    axes.set_axis_off()


def alike_groups(diagram: RankDiagram) -> list[tuple[float, float]]:
    """Return the first and last rank of each largest group within the critical difference."""
    ranks = sorted(diagram.ranks.values())
    groups: list[tuple[float, float]] = []
    for position, first in enumerate(ranks):
        near = [p for p in ranks[position + 1 :] if p - first < diagram.critical_difference]
        if near and (not groups or near[-1] > groups[-1][1]):
            groups.append((first, near[-1]))
    return groups


def _first_label_row(diagram: RankDiagram) -> float:
    return _FIRST_BAR + _BETWEEN_BARS * len(alike_groups(diagram)) + 0.5
