"""A picture of a cell's graph."""

from itertools import cycle, pairwise
from os import PathLike
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from simnas.pictures.style import LOOK, saved
from simnas.spaces.base import Cell, Diagram
from simnas.support.errors import InputError

_FILLS = ("#CFE8F7", "#FBE3B5", "#C6EBDD", "#F3D5E5", "#FAF5B8", "#F6CDB0", "#DAD5F0")
_COLUMN_INCHES, _ROW_INCHES = 2.1, 0.62


def draw_cell(cell: Cell, path: str | PathLike[str] | None = None) -> Figure:
    """The cell's graph. With a `path`, it is saved in the format of its suffix."""
    if not hasattr(cell, "diagrams"):
        raise InputError("only a cell that is a graph can be drawn: one with a `diagrams` method")
    layouts = [_Layers(diagram) for diagram in cell.diagrams()]
    heights = [layout.rows + 0.6 for layout in layouts]
    columns = max(layout.columns for layout in layouts)
    operations = sorted({name for layout in layouts for name in layout.operations})
    fills = dict(zip(operations, cycle(_FILLS)))
    with mpl.rc_context(LOOK):
        figure = Figure(figsize=(_COLUMN_INCHES * columns, _ROW_INCHES * sum(heights) + 0.2))
        grid = figure.add_gridspec(
            len(layouts), left=0, bottom=0, right=1, top=1, hspace=0, height_ratios=heights
        )
        for row, layout in enumerate(layouts):
            layout.draw(figure.add_subplot(grid[row]), columns, fills)
        return saved(figure, path)


class _Layers:
    """A node stands in the column of its depth. A long edge gets a row in each that it passes."""

    def __init__(self, diagram: Diagram) -> None:
        self.diagram = diagram
        depth = [0] * len(diagram.nodes)
        for source, target, _ in sorted(diagram.edges, key=lambda edge: edge[1]):
            depth[target] = max(depth[target], depth[source] + 1)
        depth[-1] = max(depth[-1], max(depth[:-1]) + 1)
        # A labelled edge has a stop halfway between columns, which holds its label.
        labels = [label for *_, label in diagram.edges if label]
        self.stretch, self.operations = (2, labels) if labels else (1, list(diagram.nodes[1:-1]))
        self.x = [self.stretch * level for level in depth]
        self.routes = []
        for source, target, _ in diagram.edges:
            stops = range(self.x[source] + 1, self.x[target])
            self.routes.append([source, *range(len(self.x), len(self.x) + len(stops)), target])
            self.x.extend(stops)
        self.columns = depth[-1] + 1
        self.rows = max(map(self.x.count, self.x))
        self.y = self._untangled()

    def _untangled(self) -> list[float]:
        """Sweep to and fro, ordering each column by where its neighbours in the last one stand."""
        steps = [step for route in self.routes for step in pairwise(route)]
        y = [0.0] * len(self.x)
        levels = range(max(self.x) + 1)
        for sweep in range(7):
            links = [step[::-1] for step in steps] if sweep % 2 else steps
            for level in reversed(levels) if sweep % 2 else levels:
                pulls = {
                    point: np.mean([y[a] for a, b in links if b == point] or y[point])
                    for point, x in enumerate(self.x)
                    if x == level
                }
                for row, point in enumerate(sorted(pulls, key=lambda at: (pulls[at], y[at]))):
                    y[point] = row - (len(pulls) - 1) / 2
        return y

    def draw(self, axes: Axes, columns: int, fills: dict[str, str]) -> None:
        points = np.column_stack([np.array(self.x) / self.stretch, -np.array(self.y)])
        axes.set(xlim=(-0.5, columns - 0.5), ylim=(-self.rows / 2 - 0.1, self.rows / 2 + 0.5))
        axes.set_axis_off()
        axes.text(-0.45, self.rows / 2 + 0.1, self.diagram.title, weight="bold")

        def box(point: int, text: str, edge: str, size: float) -> mpl.patches.Patch | None:
            style = {"boxstyle": "round,pad=0.4", "fc": fills.get(text, "#EEEEEE"), "ec": edge}
            return axes.text(
                self.x[point] / self.stretch,
                -self.y[point],
                text,
                ha="center",
                va="center",
                size=size,
                bbox=style,
                zorder=3,
            ).get_bbox_patch()

        boxes = [box(node, name, "#404040", 9) for node, name in enumerate(self.diagram.nodes)]
        for route, (*_, label) in zip(self.routes, self.diagram.edges, strict=True):
            axes.plot(*points[route[:-1]].T, color="#404040", linewidth=1)
            start, end = points[route[-2]], points[route[-1]]
            middle = (start + end) / 2
            axes.plot(*np.transpose([start, middle]), color="#404040", linewidth=1)
            # Drawn after the boxes, which know their size only then.
            head: dict[str, Any] = {
                "arrowstyle": "-|>",
                "mutation_scale": 11,
                "color": "#404040",
                "zorder": 4,
            }
            axes.add_patch(FancyArrowPatch(middle, end, shrinkA=0, patchB=boxes[route[-1]], **head))
            if label:
                box(route[len(route) // 2], label, "none", 7.5)
