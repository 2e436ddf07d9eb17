"""Keep four trainings going at once, each in a worker process. Then draw the search."""

import time
from collections.abc import Mapping

from simnas import Float, Int, Search, draw_network


def train(cell: Mapping[str, float]) -> float:
    """Stand in for your training. One that crashes or hangs would fail alone."""
    time.sleep(0.02 * cell["layers"])
    return (cell["dropout"] - 0.2) ** 2 + abs(cell["layers"] - 5) / 50


search = Search({"dropout": Float(0, 0.8), "layers": Int(1, 8)}, direction="minimize")
search.run(train, queries=40, jobs=4, timeout=60)  # with GPUs: devices=[0, 1, 2, 3]

print(f"Best: {search.best.cell}, with a loss of {search.best.value:.4f}, by {search.best.worker}")
draw_network(search, "network.png")
