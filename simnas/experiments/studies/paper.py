"""Which configurations make which figure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf

from simnas.algorithms.catalogue import method
from simnas.benchmarks.base import Source
from simnas.experiments.configurations import Configuration, grid, has_predictor
from simnas.experiments.studies.ablation import ablation_configurations
from simnas.experiments.studies.poster import TITLES, panels
from simnas.support.errors import InputError, unknown

PAPERS_SPACES = ("101", "301")
PAPERS_ALGORITHMS = ("suade-wa", "suade-rg", "suals-wa", "suals-rg")
OUR_ALGORITHMS = ("subo", "suade-gp", "suals-gp")
BASELINES = ("rs", "ls", "de", "re")
MAX_QUERIES = 20_000

ROBUSTNESS_FIGURES = {"11": "suade-wa", "12": "suals-wa", "13": "suade-rg", "14": "suals-rg"}


@dataclass(frozen=True)
class Budget:
    """Either training seconds or queries."""

    seconds: float | None = None
    queries: int | None = None

    def share_spent(self, queries: int, seconds: float) -> float:
        return seconds / self.seconds if self.seconds else queries / (self.queries or inf)

    def __str__(self) -> str:
        return (
            f"{self.queries:,} queries" if self.queries else f"{self.seconds:,.10g} s of training"
        )


@dataclass(frozen=True)
class Protocol:
    """How the paper treats a benchmark, and the numbers of its figures."""

    budget: Budget
    encoding_figures: tuple[str, ...]
    correlation_figure: str
    search_figure: str
    in_paper: bool = True

    @property
    def figures(self) -> tuple[str, ...]:
        own = (self.correlation_figure, self.search_figure)
        return (*self.encoding_figures, *ROBUSTNESS_FIGURES, *own, "ours") if self.in_paper else own


PROTOCOLS = {
    "101": Protocol(Budget(seconds=80_000.0), ("3", "4", "5"), "15", "17"),
    "201": Protocol(Budget(queries=100), (), "correlations", "search", in_paper=False),
    "301": Protocol(Budget(queries=150), ("6",), "16", "18"),
}


@dataclass(frozen=True)
class Experiment:
    """All that runs must share in order to be compared."""

    space: str
    source: Source
    budget: Budget
    noise_free: bool
    code: str
    """A digest of the code that decides what a run does, and of the encoders."""
    encoder: str | None = None
    """The file of a CATE encoder that takes the place of the shipped one."""


def choose_figures(
    spaces: Sequence[str], asked: Sequence[str] | None, algorithms: Sequence[str] | None
) -> list[str]:
    """The figures to draw: those asked for, once checked, or else all that apply."""
    for name in algorithms or ():
        method(name)  # refuses an unknown one
    protocols = [PROTOCOLS[space] for space in spaces]
    known = _unique(figure for protocol in protocols for figure in protocol.figures)
    possible = known
    if algorithms:
        possible = [protocol.search_figure for protocol in protocols]
        if any(map(has_predictor, algorithms)):
            possible += [protocol.correlation_figure for protocol in protocols]
    default = possible
    if algorithms and "ours" in known:
        # The paper's figures keep the paper's algorithms, unless they are asked for by number.
        default = possible if {*algorithms} <= {*PAPERS_ALGORITHMS, *BASELINES} else ["ours"]
        possible = [*possible, "ours"]
    for figure in asked or ():
        if figure not in known:
            raise unknown(f"figure for --bench {'/'.join(spaces)}:", figure, known)
        if figure not in possible:
            raise InputError(
                f"figure {figure} is no comparison of those --algorithms; "
                f"leave them out, or ask for {', '.join(_unique(possible))}"
            )
    return sorted(_unique(asked or default), key=lambda name: name.zfill(2))


def study_figures(study: str, spaces: Sequence[str], asked: Sequence[str] | None) -> list[str]:
    known = [study]
    if study == "cate":
        if not set(spaces) <= set(PAPERS_SPACES):
            raise InputError("CATE encodes the spaces 101 and 301; choose one of them with --bench")
        known = [name for name in TITLES if any(panels(name, space) for space in spaces)]
    for figure in asked or ():
        if figure not in known:
            raise unknown(f"figure for --study {study}:", figure, known)
    return list(asked or known)


def configurations_for(
    figure: str, space: str, algorithms: Sequence[str] | None
) -> list[Configuration]:
    protocol = PROTOCOLS[space]
    compared = algorithms or (
        *(() if protocol.in_paper else OUR_ALGORITHMS),
        *PAPERS_ALGORITHMS,
        *BASELINES,
    )
    if figure == "ablation":
        return ablation_configurations(space)
    if figure in TITLES:
        return [arm.configuration for arms in panels(figure, space).values() for arm in arms]
    if figure == "ours":
        rivals = ("suade-wa", "suals-wa", "ls", "rs")
        return [Configuration(name) for name in algorithms or (*OUR_ALGORITHMS, *rivals)]
    if figure == protocol.search_figure:
        return [Configuration(name) for name in compared]
    if figure == protocol.correlation_figure:
        return [Configuration(name) for name in compared if has_predictor(name)]
    if figure in ROBUSTNESS_FIGURES and figure in protocol.figures:
        return grid(ROBUSTNESS_FIGURES[figure])
    return []


def _unique(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
