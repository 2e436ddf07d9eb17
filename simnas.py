"""simnas: neural architecture search on similarity networks. These are its public names."""

from benchmarks.base import Benchmark, Score
from benchmarks.loading import load_benchmark
from errors import InputError
from spaces import get_space
from spaces.base import Space

__all__ = ["Benchmark", "InputError", "Score", "Space", "get_space", "load_benchmark"]
