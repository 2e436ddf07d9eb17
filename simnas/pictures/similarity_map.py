"""A picture of a search's similarity network."""

from collections.abc import Callable
from os import PathLike

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from scipy.stats import rankdata

from simnas.algorithms.surrogate_assisted import SurrogateAssisted
from simnas.encoding import encode, jaccard
from simnas.pictures.style import LOOK, saved
from simnas.search.ask_tell import Search
from simnas.search.state.trial import Trial
from simnas.spaces.base import Cell
from simnas.support.arrays import Floats, Ints
from simnas.support.errors import InputError

_MOST_NODES, _MOST_EDGES = 1000, 6000
_ROUTE_COLOUR = "#D55E00"
_EDGE_INK = 400  # The edges share this much opacity, so that many of them do not hide the cells.
_LAYOUT_STEPS = 150
_DISTANCE_OFFSET = 0.1  # It keeps the weight of two cells with the same encoding finite.
_SMALLEST_GAP = 1e-9


def draw_network(search: Search, path: str | PathLike[str] | None = None) -> Figure:
    """Return a map of a search's trained and predicted cells, on which similar cells lie close.

    A line joins the cells that were the best so far. The edges are those of the similarity network
    of SuADE or SuALS; other algorithms have none. A large search shows its latest cells.

    Args:
        search: A search that has at least one result.
        path: A file to save the figure in, in the format of its suffix.
    """
    complete = [trial for trial in search.earlier + search.trials if trial.value is not None]
    if not complete:
        raise InputError("the search has no result to draw yet; tell it some first")
    trained = {trial.cell for trial in complete}
    predicted = [cell for cell in search.algorithm.predictions() if cell not in trained]

    # The points are in this order: the route, the other trained cells, the predicted cells.
    route = _best_so_far(complete, search.merit)
    shown_trials = list(dict.fromkeys([*route, *reversed(complete)]))[:_MOST_NODES]
    room_left = _MOST_NODES - len(shown_trials)
    cells = [trial.cell for trial in shown_trials] + list(reversed(predicted))[:room_left]
    codes = encode(search.space, cells)
    points = _placed(jaccard(codes, codes))
    true_points, predicted_points = np.split(points, [len(shown_trials)])

    title = f"{search.space.title}: {len(complete):,} true and {len(predicted):,} predicted cells"
    if len(cells) < len(complete) + len(predicted):
        title += f" ({len(cells):,} shown)"

    with mpl.rc_context(LOOK):
        figure = Figure(figsize=(8, 6.6), layout="constrained")
        axes = figure.add_subplot(aspect="equal")
        axes.set_axis_off()
        axes.set_title(title)
        _draw_edges(axes, points[_edges(search, cells)])
        if len(predicted_points):
            _draw_predicted(axes, predicted_points)
        dots = _draw_true(axes, true_points, [search.merit(trial) for trial in shown_trials])
        _draw_route(axes, points[: len(route)], best=route[-1])
        figure.colorbar(dots, ax=axes, shrink=0.6, label="Percentile among the true cells")
        figure.legend(loc="outside lower center", ncols=5, frameon=False, fontsize=9)
        return saved(figure, path)


def _best_so_far(trials: list[Trial], merit: Callable[[Trial], float]) -> list[Trial]:
    """Return the trials that were better than all before them."""
    route: list[Trial] = []
    for trial in trials:
        if not route or merit(trial) > merit(route[-1]):
            route.append(trial)
    return route


def _edges(search: Search, cells: list[Cell]) -> Ints:
    """Return the network's shortest edges among `cells`. A row holds two positions in that list."""
    algorithm = search.algorithm
    if not isinstance(algorithm, SurrogateAssisted):
        return np.empty((0, 2), np.int64)
    position_of_cell = {cell: at for at, cell in enumerate(cells)}
    nodes = algorithm.solutions.nodes()
    position_of_node = {
        node: position_of_cell[cell]
        for node, cell in zip(nodes, algorithm.solutions.cells(nodes), strict=True)
        if cell in position_of_cell
    }
    shortest_first = sorted(
        (distance, position_of_node[node], position_of_node[other])
        for node in position_of_node
        for other, distance in algorithm.network.neighbours(node).items()
        if other < node and other in position_of_node
    )
    pairs = [(one, other) for _, one, other in shortest_first[:_MOST_EDGES]]
    return np.array(pairs, np.int64).reshape(-1, 2)


def _placed(distances: Floats) -> Floats:
    """Return an x and y for each cell, so that each pair lies about its distance apart.

    This is stress majorisation, in which near pairs count most. At each step a point moves to the
    weighted mean of the places at which it would be at the right distance from each other point.
    """
    count = len(distances)
    points = np.random.default_rng(0).normal(size=(count, 2))
    if count == 1:
        return points
    weights = (1 - np.eye(count)) / (distances + _DISTANCE_OFFSET) ** 2
    for _ in range(_LAYOUT_STEPS):
        x, y = points.T
        gaps = np.hypot(np.subtract.outer(x, x), np.subtract.outer(y, y))
        push = weights * distances / np.maximum(gaps, _SMALLEST_GAP)
        weighted_sums = (weights - push) @ points + push.sum(axis=1, keepdims=True) * points
        points = weighted_sums / weights.sum(axis=1, keepdims=True)
    return points


def _draw_edges(axes: Axes, segments: Floats) -> None:
    """Draw the edges. `segments` holds the x and y of both ends of each."""
    opacity = min(0.6, _EDGE_INK / (len(segments) + 1))
    axes.add_collection(
        LineCollection(list(segments), colors="#999999", linewidths=0.4, alpha=opacity, zorder=1)
    )


def _draw_predicted(axes: Axes, points: Floats) -> None:
    x, y = points.T
    axes.scatter(
        x, y, s=14, facecolors="white", edgecolors="#666666", linewidths=0.7, label="Predicted"
    )


def _draw_true(axes: Axes, points: Floats, merits: list[float]) -> PathCollection:
    """Draw the trained cells, and return their dots. Colours show ranks, which no outlier skews."""
    x, y = points.T
    percentiles = 100 * rankdata(merits) / len(merits)
    return axes.scatter(
        x,
        y,
        c=percentiles,
        s=34,
        vmin=0,
        vmax=100,
        edgecolors="#303030",
        linewidths=0.4,
        label="True",
        zorder=3,
    )


def _draw_route(axes: Axes, points: Floats, best: Trial) -> None:
    """Join the cells that were the best so far, and mark the first and the last of them."""
    x, y = points.T
    axes.plot(x, y, color=_ROUTE_COLOUR, linewidth=1.5, label="The incumbent's path", zorder=4)
    axes.scatter(
        x[0],
        y[0],
        s=90,
        marker="s",
        facecolors="none",
        edgecolors=_ROUTE_COLOUR,
        label="First",
        zorder=5,
    )
    axes.scatter(
        x[-1],
        y[-1],
        s=230,
        marker="*",
        color=_ROUTE_COLOUR,
        edgecolors="white",
        label=f"Best: {best.value:.5g}",
        zorder=5,
    )
