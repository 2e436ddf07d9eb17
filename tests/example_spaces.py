import math
import runpy
from pathlib import Path

from simnas import (
    CategoricalSpace,
    Choice,
    EdgeCellSpace,
    Float,
    Int,
    NodeCellSpace,
    ParameterSpace,
    Part,
    get_space,
)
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
    "parameters": ParameterSpace(
        {
            "rate": Float(1e-5, 1e-1, log=True),
            "width": Int(8, 512, log=True),
            "size": Choice(["s", "m", "l"], ordered=True),
            "optimiser": ["sgd", "adam", None],
            "momentum": Float(0, 0.9, step=0.1, when={"optimiser": "sgd"}),
            "odd name": Choice(["it's", math.tanh], when={"momentum": [0.8, 0.9]}),
            "cell": Part(get_space("201"), when={"size": ["m", "l"]}),
        }
    ).where(lambda cell: cell["width"] * cell["rate"] < 5),
    "protocol": EXAMPLE["Widths"](),
}
