"""Which configurations make which figure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import product
from math import inf

from benchmarks.base import Source
from catalogue import entry, paper_settings
from errors import InputError, unknown
from settings import NetworkSettings, Settings

PAPERS_SPACES = ("101", "301")
PAPERS_ALGORITHMS = ("suade-wa", "suade-rg", "suals-wa", "suals-rg")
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
        return (*self.encoding_figures, *(ROBUSTNESS_FIGURES if self.in_paper else ()), *own)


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
    """A digest of the code that decides what a run does."""


@dataclass(frozen=True)
class Configuration:
    algorithm: str
    changes: tuple[tuple[str, bool | int | float | str], ...] = ()
    """The settings that differ from the paper's."""

    def settings(self, space: str) -> Settings:
        return paper_settings(self.algorithm, space, dict(self.changes))

    def describe(self, space: str) -> str:
        """The changed settings, and those of Table 4, like "delta=0.4 k=1.4"."""
        settings, shown = self.settings(space), {name for name, _ in self.changes}
        if isinstance(settings, NetworkSettings):
            shown |= {"delta", *{"wa": ["k"], "rg": ["n_min"]}.get(settings.predictor, [])}
        names = [setting.name for setting in fields(settings) if setting.name in shown]
        return " ".join(f"{name}={getattr(settings, name)}" for name in names)


def configure(algorithm: str, **settings: bool | int | float | str) -> Configuration:
    """Settings that are the default everywhere are left out, so equal runs are stored once."""
    defaults = [paper_settings(algorithm, space) for space in PROTOCOLS]
    changes = (
        (name, value)
        for name, value in settings.items()
        if any(value != getattr(default, name) for default in defaults)
    )
    return Configuration(algorithm, tuple(sorted(changes)))


def grid(algorithm: str) -> list[Configuration]:
    """The robustness analysis of Section VI."""
    if algorithm.endswith("-rg"):
        pairs = product((0.3, 0.4, 0.5, 0.6, 0.7), (20, 25, 30, 35, 40))
        return [configure(algorithm, delta=delta, n_min=n_min) for delta, n_min in pairs]
    points = list(product((0.3, 0.4, 0.5, 0.6), (1.0, 1.2, 1.4, 1.6)))
    if algorithm == "suals-wa":
        points.append((0.7, 1.0))  # Table 4's best setting lies outside the stated grid
    return [configure(algorithm, delta=delta, k=k) for delta, k in points]


def has_predictor(algorithm: str) -> bool:
    return isinstance(entry(algorithm).settings, NetworkSettings)


def choose_figures(
    spaces: Sequence[str], asked: Sequence[str] | None, algorithms: Sequence[str] | None
) -> list[str]:
    """The figures to draw: those asked for, once checked, or else all that apply."""
    protocols = [PROTOCOLS[space] for space in spaces]
    known = _unique(figure for protocol in protocols for figure in protocol.figures)
    possible = known
    if algorithms:
        possible = [protocol.search_figure for protocol in protocols]
        if any(map(has_predictor, algorithms)):
            possible += [protocol.correlation_figure for protocol in protocols]
    for figure in asked or ():
        if figure not in known:
            raise unknown(f"figure for --bench {'/'.join(spaces)}:", figure, known)
        if figure not in possible:
            raise InputError(
                f"figure {figure} is no comparison of those --algorithms; "
                f"leave them out, or ask for {', '.join(_unique(possible))}"
            )
    return sorted(_unique(asked or possible), key=lambda name: name.zfill(2))


def configurations_for(
    figure: str, space: str, algorithms: Sequence[str] | None
) -> list[Configuration]:
    protocol = PROTOCOLS[space]
    compared = algorithms or (*PAPERS_ALGORITHMS, *BASELINES)
    if figure == protocol.search_figure:
        return [Configuration(name) for name in compared]
    if figure == protocol.correlation_figure:
        return [Configuration(name) for name in compared if has_predictor(name)]
    if figure in ROBUSTNESS_FIGURES and figure in protocol.figures:
        return grid(ROBUSTNESS_FIGURES[figure])
    return []


def _unique(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
