"""A picture of a cell's graph."""

from itertools import cycle, pairwise
from os import PathLike

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Patch

from simnas.pictures.style import LOOK, saved
from simnas.spaces.base import Cell, Diagram
from simnas.support.arrays import Floats
from simnas.support.errors import InputError

_FILLS = ("#CFE8F7", "#FBE3B5", "#C6EBDD", "#F3D5E5", "#FAF5B8", "#F6CDB0", "#DAD5F0")
_PLAIN_FILL = "#EEEEEE"
_INK = "#404040"
_COLUMN_INCHES, _ROW_INCHES = 2.1, 0.62
_ROWS_FOR_TITLE = 0.6
_SWEEPS = 7  # The number is odd, so that the last sweep runs from the inputs to the output.


def draw_cell(cell: Cell, path: str | PathLike[str] | None = None) -> Figure:
    """Return a figure of a cell's graph, or of its graphs one above the other.

    Args:
        cell: A cell that is a graph, as those of the built-in spaces are, or has such parts.
        path: A file to save the figure in, in the format of its suffix.
    """
    if not (hasattr(cell, "diagrams") and cell.diagrams()):
        raise InputError("only a cell that is a graph can be drawn: one with a `diagrams` method")
    layouts = [_Layout(diagram) for diagram in cell.diagrams()]
    heights = [layout.rows + _ROWS_FOR_TITLE for layout in layouts]
    columns = max(layout.columns for layout in layouts)
    operations = sorted({name for layout in layouts for name in layout.operations})
    fills = dict(zip(operations, cycle(_FILLS)))
    with mpl.rc_context(LOOK):
        figure = Figure(figsize=(_COLUMN_INCHES * columns, _ROW_INCHES * sum(heights) + 0.2))
        grid = figure.add_gridspec(
            len(layouts), left=0, bottom=0, right=1, top=1, hspace=0, height_ratios=heights
        )
        for row, layout in enumerate(layouts):
            _draw_graph(figure.add_subplot(grid[row]), layout, columns, fills)
        return saved(figure, path)


class _Layout:
    """Places the nodes of a diagram in columns by their depth, so that few edges cross.

    It works on points. The first are the diagram's nodes. The rest are stops: an edge has one at
    each level that it passes, which keeps it clear of the nodes there. A level is a column, or half
    of one if the edges have labels, so that even a short edge has a stop to hold its label.
    """

    def __init__(self, diagram: Diagram) -> None:
        self.diagram = diagram
        edge_labels = [label for _, _, label in diagram.edges if label]
        inner_nodes = list(diagram.nodes[1:-1])
        self.operations = edge_labels or inner_nodes
        levels_per_column = 2 if edge_labels else 1

        depths = _depths(diagram)
        levels = [levels_per_column * depth for depth in depths]
        self.routes: list[list[int]] = []
        """For each edge, the points that it runs through, from its source to its target."""
        for source, target, _ in diagram.edges:
            levels_passed = range(levels[source] + 1, levels[target])
            stops = range(len(levels), len(levels) + len(levels_passed))
            self.routes.append([source, *stops, target])
            levels.extend(levels_passed)

        self.columns = max(depths) + 1
        self.rows = max(levels.count(level) for level in levels)
        x = np.array(levels) / levels_per_column
        y = -np.array(_untangled_rows(levels, self.routes))
        self.points: Floats = np.column_stack([x, y])
        """The x and y of each point, in columns and rows."""


def _depths(diagram: Diagram) -> list[int]:
    """Return the length of the longest path to each node. The output stands beyond all others."""
    depths = [0] * len(diagram.nodes)
    for source, target, _ in sorted(diagram.edges, key=lambda edge: edge[1]):
        depths[target] = max(depths[target], depths[source] + 1)
    *other_depths, output_depth = depths
    return [*other_depths, max(output_depth, max(other_depths) + 1)]


def _untangled_rows(levels: list[int], routes: list[list[int]]) -> list[float]:
    """Return each point's row, counted from the middle of its level.

    This is the barycentre method. It sweeps to and fro, and orders the points of each level by the
    mean row of those that they are linked to in the level that it has just left.
    """
    forward_links = [link for route in routes for link in pairwise(route)]
    backward_links = [(target, source) for source, target in forward_links]
    points_by_level = [
        [point for point, own_level in enumerate(levels) if own_level == level]
        for level in range(max(levels) + 1)
    ]
    rows = [0.0] * len(levels)
    for sweep in range(_SWEEPS):
        is_forward = sweep % 2 == 0
        links = forward_links if is_forward else backward_links
        for points in points_by_level if is_forward else reversed(points_by_level):
            sort_keys = {}
            for point in points:
                linked_rows = [rows[start] for start, end in links if end == point]
                wanted_row = np.mean(linked_rows) if linked_rows else rows[point]
                sort_keys[point] = (wanted_row, rows[point])
            for place, point in enumerate(sorted(points, key=sort_keys.__getitem__)):
                rows[point] = place - (len(points) - 1) / 2
    return rows


def _draw_graph(axes: Axes, layout: _Layout, columns: int, fills: dict[str, str]) -> None:
    """Draw one diagram, on axes that are `columns` wide. `fills` has each operation's colour."""
    diagram, points, top = layout.diagram, layout.points, layout.rows / 2
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(-top - 0.1, top + 0.5))
    axes.set_axis_off()
    axes.text(-0.45, top + 0.1, diagram.title, weight="bold")

    def draw_box(point: int, text: str, outline: str, size: float) -> Patch | None:
        x, y = points[point]
        style = {"boxstyle": "round,pad=0.4", "fc": fills.get(text, _PLAIN_FILL), "ec": outline}
        label = axes.text(x, y, text, ha="center", va="center", size=size, bbox=style, zorder=3)
        return label.get_bbox_patch()

    boxes = [draw_box(node, name, _INK, size=9) for node, name in enumerate(diagram.nodes)]
    for route, (_, target, label) in zip(layout.routes, diagram.edges, strict=True):
        _draw_edge(axes, points[route], boxes[target])
        if label:
            middle_stop = route[len(route) // 2]
            draw_box(middle_stop, label, "none", size=7.5)


def _draw_edge(axes: Axes, points: Floats, target_box: Patch | None) -> None:
    """Draw a line through the points, with an arrow that ends at the rim of the target's box."""
    last_stop, end = points[-2:]
    arrow_start = (last_stop + end) / 2
    axes.plot(*points[:-1].T, color=_INK, linewidth=1)
    axes.plot(*np.transpose([last_stop, arrow_start]), color=_INK, linewidth=1)
    arrow = FancyArrowPatch(
        arrow_start,
        end,
        shrinkA=0,
        patchB=target_box,
        arrowstyle="-|>",
        mutation_scale=11,
        color=_INK,
        zorder=4,  # It comes after the boxes, which know their size only once they are drawn.
    )
    axes.add_patch(arrow)
