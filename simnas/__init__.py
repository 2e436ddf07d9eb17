"""simnas: neural architecture search on similarity networks. These are its public names.

Each is imported when it is first used, so optional extras are needed only by those who use them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from errors import require_extra
from version import VERSION

if TYPE_CHECKING:
    from algorithm import Exhausted, Waiting
    from benchmarks.base import Benchmark, Score
    from benchmarks.loading import load_benchmark
    from cate import load_encoder
    from cell_picture import draw_cell
    from classifier import Classifier as Classifier
    from errors import InputError
    from image_sets.data import ImageData as ImageData
    from nets.building import build_network
    from network_picture import draw_network
    from optuna_sampler import OptunaSampler as OptunaSampler
    from prediction import Predictor
    from pretrain import pretrain_main
    from run_all import main
    from search import Search
    from search_images import images_main
    from spaces import get_space
    from spaces.base import Space
    from spaces.categorical import CategoricalSpace
    from spaces.edge_cells import EdgeCellSpace
    from spaces.node_cells import NodeCellSpace
    from training import Trainer as Trainer
    from trials import Trial

__version__ = VERSION

# Without the names that need an extra, so that `from simnas import *` always works.
__all__ = [
    "Benchmark", "CategoricalSpace", "EdgeCellSpace", "Exhausted", "InputError", "NodeCellSpace",
    "Predictor", "Score", "Search", "Space", "Trial", "Waiting", "build_network", "draw_cell",
    "draw_network", "get_space", "images_main", "load_benchmark", "load_encoder", "main",
    "pretrain_main",
]  # fmt: skip

_HOMES = {
    "algorithm": ("Exhausted", "Waiting"),
    "benchmarks.base": ("Benchmark", "Score"),
    "benchmarks.loading": ("load_benchmark",),
    "cate": ("load_encoder",),
    "cell_picture": ("draw_cell",),
    "classifier": ("Classifier",),
    "errors": ("InputError",),
    "image_sets.data": ("ImageData",),
    "nets.building": ("build_network",),
    "network_picture": ("draw_network",),
    "optuna_sampler": ("OptunaSampler",),
    "prediction": ("Predictor",),
    "pretrain": ("pretrain_main",),
    "run_all": ("main",),
    "search": ("Search",),
    "search_images": ("images_main",),
    "spaces": ("get_space",),
    "spaces.base": ("Space",),
    "spaces.categorical": ("CategoricalSpace",),
    "spaces.edge_cells": ("EdgeCellSpace",),
    "spaces.node_cells": ("NodeCellSpace",),
    "training": ("Trainer",),
    "trials": ("Trial",),
}
_NEED_TORCH = ("classifier", "image_sets.data", "training")


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            if home in _NEED_TORCH:
                require_extra("torch", name)
            # Installed, the modules are inside this package; in a clone, beside it.
            return getattr(import_module(f"{__package__}.{home}" if __package__ else home), name)
    raise AttributeError(f"module 'simnas' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
