import math
import runpy
from pathlib import Path

from simnas import CategoricalSpace, EdgeCellSpace, NodeCellSpace, get_space
from simnas.algorithms.catalogue import METHODS
from simnas.algorithms.settings import PoolSettings

EXAMPLE = runpy.run_path(str(Path(__file__).parent.parent / "examples" / "own_space.py"))

# The searches of a pool need the space 101 or 301. test_cate_searches.py has their tests.
OF_A_POOL = [name for name, item in METHODS.items() if isinstance(item.settings, PoolSettings)]
ANY_SPACE = [name for name in METHODS if name not in [*OF_A_POOL, "ls-unpruned"]]

SPACES = {name: get_space(name) for name in ("101", "201", "301")} | {
    "categorical": CategoricalSpace(
        {
            "depth": range(1, 7),
            "act": [math.tanh, math.sin, None],
            "odd name": ["a b", "it's", "=", (3, 3)],
            "x": [1],
        },
        feasible=lambda cell: cell["depth"] > 1 or cell["act"] is None,
    ),
    "edges": EdgeCellSpace(["none", "GRU", "attention"], nodes=5),
    "nodes": NodeCellSpace(["GRU", "mlp", "attention", "conv"], nodes=8, max_edges=10),
    "protocol": EXAMPLE["Widths"](),
}
