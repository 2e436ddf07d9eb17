"""A picture of a search's similarity network."""

from os import PathLike

import matplotlib as mpl
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.stats import rankdata

from simnas.algorithms.surrogate_assisted import SurrogateAssisted
from simnas.encoding import encode, jaccard
from simnas.pictures.style import LOOK, saved
from simnas.search.ask_tell import Search
from simnas.search.trials import Trial
from simnas.spaces.base import Cell
from simnas.support.arrays import Floats
from simnas.support.errors import InputError

_MOST_NODES, _MOST_EDGES = 1000, 6000


def draw_network(search: Search, path: str | PathLike[str] | None = None) -> Figure:
    """The trained and the predicted cells, placed by Jaccard distance, and the incumbent's path.

    Edges are those of SuADE's or SuALS's network. Other algorithms have none.
    """
    complete = [trial for trial in search.earlier + search.trials if trial.value is not None]
    if not complete:
        raise InputError("the search has no result to draw yet; tell it some first")
    route: list[Trial] = []
    for trial in complete:
        if not route or search.merit(trial) > search.merit(route[-1]):
            route.append(trial)
    true = list(dict.fromkeys(route + complete[::-1]))[:_MOST_NODES]
    known = {trial.cell for trial in complete}
    predicted = [cell for cell in search.algorithm.predictions() if cell not in known]
    cells = [trial.cell for trial in true] + predicted[::-1][: _MOST_NODES - len(true)]
    codes = encode(search.space, cells)
    points = _placed(jaccard(codes, codes))
    x, y = points.T

    with mpl.rc_context(LOOK):
        figure = Figure(figsize=(8, 6.6), layout="constrained")
        axes = figure.add_subplot(aspect="equal")
        axes.set_axis_off()
        edges = points[_edges(search, cells)]
        axes.add_collection(
            LineCollection(
                list(edges),
                colors="#999999",
                linewidths=0.4,
                alpha=min(0.6, 400 / (len(edges) + 1)),
                zorder=1,
            )
        )
        if len(cells) > len(true):
            axes.scatter(
                x[len(true) :],
                y[len(true) :],
                s=14,
                facecolors="white",
                edgecolors="#666666",
                linewidths=0.7,
                label="Predicted",
            )
        ranks = 100 * rankdata([search.merit(trial) for trial in true]) / len(true)
        dots = axes.scatter(
            x[: len(true)],
            y[: len(true)],
            c=ranks,
            s=34,
            vmin=0,
            vmax=100,
            edgecolors="#303030",
            linewidths=0.4,
            label="True",
            zorder=3,
        )
        trail = points[: len(route)]
        axes.plot(*trail.T, color="#D55E00", linewidth=1.5, label="The incumbent's path", zorder=4)
        axes.scatter(
            x[0],
            y[0],
            s=90,
            marker="s",
            facecolors="none",
            edgecolors="#D55E00",
            label="First",
            zorder=5,
        )
        axes.scatter(
            x[len(route) - 1],
            y[len(route) - 1],
            s=230,
            marker="*",
            color="#D55E00",
            edgecolors="white",
            label=f"Best: {route[-1].value:.5g}",
            zorder=5,
        )
        figure.colorbar(dots, ax=axes, shrink=0.6, label="Percentile among the true cells")
        figure.legend(loc="outside lower center", ncols=5, frameon=False, fontsize=9)
        total = len(complete) + len(predicted)
        counts = f"{len(complete):,} true and {len(predicted):,} predicted cells"
        shown = f" ({len(cells):,} shown)" if len(cells) < total else ""
        axes.set_title(f"{search.space.title}: {counts}{shown}")
        return saved(figure, path)


def _edges(search: Search, cells: list[Cell]) -> np.ndarray:
    """The shortest edges between those cells, as pairs of their positions."""
    edges, algorithm = [], search.algorithm
    if isinstance(algorithm, SurrogateAssisted):
        position = {cell: at for at, cell in enumerate(cells)}
        shown = {
            n: position[cell]
            for n, cell in enumerate(algorithm.solutions.cells)
            if cell in position
        }
        edges = sorted(
            (distance, shown[node], shown[other])
            for node in shown
            for other, distance in algorithm.network.neighbours(node).items()
            if other < node and other in shown
        )
    return np.array([edge[1:] for edge in edges[:_MOST_EDGES]], int).reshape(-1, 2)


def _placed(distances: Floats) -> Floats:
    """Points in the plane about that far apart, by stress majorisation. Near pairs count most."""
    points = np.random.default_rng(0).normal(size=(len(distances), 2))
    weights = (1 - np.eye(len(distances))) / (distances + 0.1) ** 2
    for _ in range(150 if len(points) > 1 else 0):
        apart = np.hypot(*(points.T[:, :, None] - points.T[:, None, :]))
        push = weights * distances / np.maximum(apart, 1e-9)
        moved = (weights - push) @ points + push.sum(1, keepdims=True) * points
        points = moved / weights.sum(1, keepdims=True)
    return points
