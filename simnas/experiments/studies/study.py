"""The record that describes a study. To add a study, add a module here that defines `STUDY`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from joblib import Parallel

from simnas.benchmarks.base import Benchmark
from simnas.experiments.methods import Sweeps
from simnas.experiments.plan import Experiment, FigureSpec
from simnas.support.errors import unknown

Measure = Callable[[Benchmark, Experiment, range, Parallel], object]
"""Measures something on a benchmark, for those seeds, and returns what is to be stored."""


@dataclass(frozen=True)
class Request:
    """What the user asks of a study."""

    benchmarks: Sequence[str]
    figures: Sequence[str] | None = None
    algorithms: Sequence[str] | None = None
    sweeps: Sweeps = field(default_factory=dict)


@dataclass(frozen=True)
class Study:
    name: str
    figures: Callable[[Request], list[FigureSpec]]
    """Says what to run and to show for a request."""
    seeds: int = 500
    queries: Mapping[str, int] = field(default_factory=dict)
    """The budget on each benchmark, where it is not that of the benchmark's protocol."""
    default_bench: str = "101"
    prefers_means: bool = False
    """Whether it searches on mean validation accuracy wherever it can report test accuracy."""
    takes_algorithms: bool = False
    """Whether the user may choose the algorithms that it compares, and change their settings."""
    measurements: Mapping[str, Measure] = field(default_factory=dict)
    """What it can measure apart from runs, by the names that its figures use."""
    searches: bool = True
    """If not, it has no budget, and a table need not cover the space."""


def asked_for(figures: Sequence[FigureSpec], request: Request, where: str) -> list[FigureSpec]:
    """Pick the figures that the request names, or else all. `where` names their source."""
    by_name = {figure.name: figure for figure in figures}
    for name in request.figures or ():
        if name not in by_name:
            raise unknown(f"figure for {where}:", name, by_name)
    return [by_name[name] for name in request.figures or by_name]
