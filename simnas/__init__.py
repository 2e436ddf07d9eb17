"""simnas: neural architecture search on similarity networks. These are its public names.

Each is imported when it is first used, so optional extras are needed only by those who use them.
A new name goes into the imports for type checkers, into `_MODULE_OF`, and into `__all__`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from simnas.support.errors import require_extra
from simnas.version import VERSION

# Editors and type checkers read these imports. A running program uses `__getattr__` instead.
if TYPE_CHECKING:
    from simnas.algorithms.algorithm_check import check_algorithm
    from simnas.algorithms.base import Algorithm, Exhausted, Stepwise, Waiting
    from simnas.algorithms.result import Result
    from simnas.algorithms.stoppers import Stopper
    from simnas.benchmarks.base import Benchmark, Score
    from simnas.benchmarks.columnar.opening import load_table
    from simnas.benchmarks.loading import load_benchmark
    from simnas.cate.encoder import load_encoder
    from simnas.commands.contest import compare
    from simnas.commands.dispatch import main
    from simnas.commands.images import images_main
    from simnas.commands.predictor_study import compare_predictors
    from simnas.commands.pretrain import pretrain_main
    from simnas.experiments.function_benchmark import FunctionBenchmark
    from simnas.pictures.cell_diagram import draw_cell
    from simnas.pictures.similarity_map import draw_network
    from simnas.reports.results import Results, load_results
    from simnas.search.ask_tell import Search
    from simnas.search.executors.training import current_trial
    from simnas.search.optuna_sampler import OptunaSampler as OptunaSampler
    from simnas.search.standalone_predictor import Predictor, feature_matrix
    from simnas.search.state.trial import Trial
    from simnas.search.views.journal_view import read_journal
    from simnas.spaces import get_space
    from simnas.spaces.base import Space
    from simnas.spaces.categorical import CategoricalSpace
    from simnas.spaces.edge_cells import EdgeCellSpace
    from simnas.spaces.node_cells import NodeCellSpace
    from simnas.spaces.parameters.choice import Choice
    from simnas.spaces.parameters.part import Part
    from simnas.spaces.parameters.ranges import Float, Int
    from simnas.spaces.parameters.space import ParameterSpace
    from simnas.spaces.space_check import check_space
    from simnas.support.errors import ContractError, InputError
    from simnas.training.classifier import Classifier as Classifier
    from simnas.training.images.data import ImageData as ImageData
    from simnas.training.nets.building import build_network
    from simnas.training.trainer import Trainer as Trainer
    from simnas.training.zero_cost import naswot as naswot
    from simnas.training.zero_cost import synflow as synflow

__version__ = VERSION

# The names that need an extra are left out, so that `from simnas import *` always works.
__all__ = [
    "Algorithm",
    "Benchmark",
    "CategoricalSpace",
    "Choice",
    "ContractError",
    "EdgeCellSpace",
    "Exhausted",
    "Float",
    "FunctionBenchmark",
    "InputError",
    "Int",
    "NodeCellSpace",
    "ParameterSpace",
    "Part",
    "Predictor",
    "Result",
    "Results",
    "Score",
    "Search",
    "Space",
    "Stepwise",
    "Stopper",
    "Trial",
    "Waiting",
    "build_network",
    "check_algorithm",
    "check_space",
    "compare",
    "compare_predictors",
    "current_trial",
    "draw_cell",
    "draw_network",
    "feature_matrix",
    "get_space",
    "images_main",
    "load_benchmark",
    "load_encoder",
    "load_results",
    "load_table",
    "main",
    "pretrain_main",
    "read_journal",
]  # fmt: skip

_MODULE_OF = {
    # Searching
    "Search": "simnas.search.ask_tell",
    "Trial": "simnas.search.state.trial",
    "read_journal": "simnas.search.views.journal_view",
    "current_trial": "simnas.search.executors.training",
    "Exhausted": "simnas.algorithms.base",
    "Waiting": "simnas.algorithms.base",
    "InputError": "simnas.support.errors",
    "Predictor": "simnas.search.standalone_predictor",
    "feature_matrix": "simnas.search.standalone_predictor",
    "OptunaSampler": "simnas.search.optuna_sampler",
    # Algorithms of your own
    "Algorithm": "simnas.algorithms.base",
    "Stepwise": "simnas.algorithms.base",
    "Result": "simnas.algorithms.result",
    "Stopper": "simnas.algorithms.stoppers",
    "check_algorithm": "simnas.algorithms.algorithm_check",
    "ContractError": "simnas.support.errors",
    # Spaces
    "check_space": "simnas.spaces.space_check",
    "get_space": "simnas.spaces",
    "Space": "simnas.spaces.base",
    "ParameterSpace": "simnas.spaces.parameters.space",
    "Float": "simnas.spaces.parameters.ranges",
    "Int": "simnas.spaces.parameters.ranges",
    "Choice": "simnas.spaces.parameters.choice",
    "Part": "simnas.spaces.parameters.part",
    "CategoricalSpace": "simnas.spaces.categorical",
    "EdgeCellSpace": "simnas.spaces.edge_cells",
    "NodeCellSpace": "simnas.spaces.node_cells",
    # Benchmarks and encoders
    "load_benchmark": "simnas.benchmarks.loading",
    "load_table": "simnas.benchmarks.columnar.opening",
    "Benchmark": "simnas.benchmarks.base",
    "FunctionBenchmark": "simnas.experiments.function_benchmark",
    "Score": "simnas.benchmarks.base",
    "load_encoder": "simnas.cate.encoder",
    # Comparisons
    "compare": "simnas.commands.contest",
    "compare_predictors": "simnas.commands.predictor_study",
    "load_results": "simnas.reports.results",
    "Results": "simnas.reports.results",
    # Pictures
    "draw_cell": "simnas.pictures.cell_diagram",
    "draw_network": "simnas.pictures.similarity_map",
    # Training on images
    "build_network": "simnas.training.nets.building",
    "ImageData": "simnas.training.images.data",
    "Trainer": "simnas.training.trainer",
    "Classifier": "simnas.training.classifier",
    "naswot": "simnas.training.zero_cost",
    "synflow": "simnas.training.zero_cost",
    # The commands
    "main": "simnas.commands.dispatch",
    "images_main": "simnas.commands.images",
    "pretrain_main": "simnas.commands.pretrain",
}
_NEED_TORCH = ("Classifier", "ImageData", "Trainer", "naswot", "synflow")


def __getattr__(name: str) -> Any:
    """Import a public name from its module."""
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'simnas' has no attribute {name!r}")
    if name in _NEED_TORCH:
        require_extra("torch", name)
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
