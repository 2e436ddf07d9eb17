"""simnas: neural architecture search on similarity networks. These are its public names.

Each is imported when it is first used, so optional extras are needed only by those who use them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from simnas.support.errors import require_extra
from simnas.version import VERSION

if TYPE_CHECKING:
    from simnas.algorithms.base import Exhausted, Waiting
    from simnas.benchmarks.base import Benchmark, Score
    from simnas.benchmarks.loading import load_benchmark
    from simnas.cate.encoder import load_encoder
    from simnas.commands.images import images_main
    from simnas.commands.pretrain import pretrain_main
    from simnas.pictures.cell_diagram import draw_cell
    from simnas.pictures.similarity_map import draw_network
    from simnas.run_all import main
    from simnas.search.ask_tell import Search
    from simnas.search.optuna_sampler import OptunaSampler as OptunaSampler
    from simnas.search.standalone_predictor import Predictor
    from simnas.search.trials import Trial
    from simnas.spaces import get_space
    from simnas.spaces.base import Space
    from simnas.spaces.categorical import CategoricalSpace
    from simnas.spaces.edge_cells import EdgeCellSpace
    from simnas.spaces.node_cells import NodeCellSpace
    from simnas.support.errors import InputError
    from simnas.training.classifier import Classifier as Classifier
    from simnas.training.images.data import ImageData as ImageData
    from simnas.training.nets.building import build_network
    from simnas.training.trainer import Trainer as Trainer

__version__ = VERSION

# Without the names that need an extra, so that `from simnas import *` always works.
__all__ = [
    "Benchmark", "CategoricalSpace", "EdgeCellSpace", "Exhausted", "InputError", "NodeCellSpace",
    "Predictor", "Score", "Search", "Space", "Trial", "Waiting", "build_network", "draw_cell",
    "draw_network", "get_space", "images_main", "load_benchmark", "load_encoder", "main",
    "pretrain_main",
]  # fmt: skip

_HOMES = {
    "simnas.algorithms.base": ("Exhausted", "Waiting"),
    "simnas.benchmarks.base": ("Benchmark", "Score"),
    "simnas.benchmarks.loading": ("load_benchmark",),
    "simnas.cate.encoder": ("load_encoder",),
    "simnas.pictures.cell_diagram": ("draw_cell",),
    "simnas.training.classifier": ("Classifier",),
    "simnas.support.errors": ("InputError",),
    "simnas.training.images.data": ("ImageData",),
    "simnas.training.nets.building": ("build_network",),
    "simnas.pictures.similarity_map": ("draw_network",),
    "simnas.search.optuna_sampler": ("OptunaSampler",),
    "simnas.search.standalone_predictor": ("Predictor",),
    "simnas.commands.pretrain": ("pretrain_main",),
    "simnas.run_all": ("main",),
    "simnas.search.ask_tell": ("Search",),
    "simnas.commands.images": ("images_main",),
    "simnas.spaces": ("get_space",),
    "simnas.spaces.base": ("Space",),
    "simnas.spaces.categorical": ("CategoricalSpace",),
    "simnas.spaces.edge_cells": ("EdgeCellSpace",),
    "simnas.spaces.node_cells": ("NodeCellSpace",),
    "simnas.training.trainer": ("Trainer",),
    "simnas.search.trials": ("Trial",),
}
_NEED_TORCH = (
    "simnas.training.classifier",
    "simnas.training.images.data",
    "simnas.training.trainer",
)


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            if home in _NEED_TORCH:
                require_extra("torch", name)
            return getattr(import_module(home), name)
    raise AttributeError(f"module 'simnas' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
