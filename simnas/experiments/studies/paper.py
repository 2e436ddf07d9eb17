"""The main study: the figures of Kuş, Akkan and Gülcü, and one that adds our own algorithms."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from simnas.algorithms.catalogue import method
from simnas.experiments.configurations import Configuration, configure
from simnas.experiments.contenders import check_sweeps, swept
from simnas.experiments.plan import Arm, Comparison, Exhibit
from simnas.experiments.studies.distances import measure_distances
from simnas.experiments.studies.study import Request, Study, asked_for
from simnas.search.budget import Budget
from simnas.support.errors import InputError

PAPERS_SPACES = ("101", "301")
PAPERS_ALGORITHMS = ("suade-wa", "suade-rg", "suals-wa", "suals-rg")
OUR_ALGORITHMS = ("subo", "suade-gp", "suals-gp")
BASELINES = ("rs", "ls", "de", "re")

_RIVALS_OF_OURS = ("suade-wa", "suals-wa", "ls", "rs")
_ROBUSTNESS_FIGURES = {"11": "suade-wa", "12": "suals-wa", "13": "suade-rg", "14": "suals-rg"}
# The benchmark, the kind of chart and the title of each figure about the encoding.
_DISTANCE_FIGURES = {
    "3": ("101", "hamming", "Hamming distance and accuracy"),
    "4": ("101", "jaccard", "Jaccard distance and accuracy"),
    "5": ("101", "distributions", "Distributions of the distances"),
    "6": ("301", "jaccard", "Jaccard distance and accuracy"),
}
_OVERVIEW = ("summary", "leader")


@dataclass(frozen=True)
class Protocol:
    """A benchmark's budget, and the names of its figures. The defaults are for any benchmark."""

    budget: Budget = Budget(queries=100)  # noqa: RUF009 (a budget is frozen)
    correlation_figure: str = "correlations"
    search_figure: str = "search"


PROTOCOLS = {
    "101": Protocol(Budget(seconds=80_000.0), "15", "17"),
    "201": Protocol(),
    "301": Protocol(Budget(queries=150), "16", "18"),
}


def protocol_of(benchmark: str) -> Protocol:
    return PROTOCOLS.get(benchmark, Protocol())


def grid(algorithm: str) -> list[Configuration]:
    """List the settings that the robustness analysis of Section VI tries."""
    if algorithm.endswith("-rg"):
        pairs = product((0.3, 0.4, 0.5, 0.6, 0.7), (20, 25, 30, 35, 40))
        return [configure(algorithm, delta=delta, n_min=n_min) for delta, n_min in pairs]
    points = list(product((0.3, 0.4, 0.5, 0.6), (1.0, 1.2, 1.4, 1.6)))
    if algorithm == "suals-wa":
        points.append((0.7, 1.0))  # Table 4's best setting lies outside the stated grid.
    return [configure(algorithm, delta=delta, k=k) for delta, k in points]


def _exhibits(request: Request) -> list[Exhibit]:
    """Return the figures that are asked for, or else the paper's own, in the paper's order."""
    exhibits = asked_for(_all_exhibits(request), request, f"--bench {'/'.join(request.benchmarks)}")
    if request.algorithms or request.sweeps:
        exhibits = _that_compare_algorithms(exhibits, request)
    if not (request.figures or request.algorithms or _sweeps_ours(request)):
        exhibits = [exhibit for exhibit in exhibits if exhibit.name != "ours"]
    arms = [arm for exhibit in exhibits for item in exhibit.comparisons for arm in item.arms]
    check_sweeps(list(dict.fromkeys(arm.configuration.algorithm for arm in arms)), request.sweeps)
    return sorted(exhibits, key=lambda exhibit: exhibit.name.zfill(2))


def _sweeps_ours(request: Request) -> bool:
    """Say whether `--set` names one of our algorithms, which only that figure has."""
    return any(key.rpartition(".")[0].lower() in OUR_ALGORITHMS for key in request.sweeps)


def _that_compare_algorithms(exhibits: list[Exhibit], request: Request) -> list[Exhibit]:
    possible = [
        exhibit.name
        for exhibit in _all_exhibits(request)
        if exhibit.chart in ("curves", "correlations") and exhibit.comparisons[0].arms
    ]
    for name in request.figures or ():
        if name not in possible:
            raise InputError(
                f"figure {name} is no comparison of those --algorithms or --set; "
                f"leave them out, or ask for {', '.join(possible)}"
            )
    if "ours" in possible and request.algorithms and not request.figures:
        # The paper's figures keep the paper's algorithms, unless they are asked for by number.
        if set(request.algorithms) <= {*PAPERS_ALGORITHMS, *BASELINES}:
            possible.remove("ours")
        else:
            possible = ["ours"]
    return [exhibit for exhibit in exhibits if exhibit.name in possible]


def _all_exhibits(request: Request) -> list[Exhibit]:
    in_paper = [name for name in request.benchmarks if name in PAPERS_SPACES]
    exhibits = [
        Exhibit(name, title, (Comparison(benchmark),), chart, measurement="encoding")
        for name, (benchmark, chart, title) in _DISTANCE_FIGURES.items()
        if benchmark in in_paper
    ]
    if in_paper:
        exhibits += [_robustness(*figure, in_paper) for figure in _ROBUSTNESS_FIGURES.items()]
    for benchmark in request.benchmarks:
        protocol = protocol_of(benchmark)
        ours = () if benchmark in in_paper else OUR_ALGORITHMS
        compared = request.algorithms or (*ours, *PAPERS_ALGORITHMS, *BASELINES)
        exhibits.append(
            _correlations(protocol.correlation_figure, benchmark, _arms(compared, request))
        )
        exhibits.append(_searches(protocol.search_figure, [benchmark], _arms(compared, request)))
    if in_paper:
        compared = request.algorithms or (*OUR_ALGORITHMS, *_RIVALS_OF_OURS)
        exhibits.append(_searches("ours", in_paper, _arms(compared, request)))
    return exhibits


def _robustness(name: str, algorithm: str, benchmarks: Sequence[str]) -> Exhibit:
    arms = tuple(map(Arm.of, grid(algorithm)))
    comparisons = tuple(Comparison(benchmark, arms) for benchmark in benchmarks)
    title = f"Robustness of {method(algorithm).label}"
    return Exhibit(name, title, comparisons, "robustness", ("best settings", *_OVERVIEW))


def _correlations(name: str, benchmark: str, compared: tuple[Arm, ...]) -> Exhibit:
    arms = tuple(arm for arm in compared if method(arm.configuration.algorithm).has_predictor)
    title = "Correlation of predicted with true accuracy"
    return Exhibit(name, title, (Comparison(benchmark, arms),), "correlations", _OVERVIEW)


def _searches(name: str, benchmarks: Sequence[str], arms: tuple[Arm, ...]) -> Exhibit:
    comparisons = tuple(Comparison(benchmark, arms) for benchmark in benchmarks)
    return Exhibit(name, "Search performance", comparisons, "curves", _OVERVIEW)


def _arms(algorithms: Sequence[str], request: Request) -> tuple[Arm, ...]:
    return tuple(map(Arm.of, swept(algorithms, request.sweeps, scale_free=False)))


STUDY = Study(
    "paper", _exhibits, takes_algorithms=True, measurements={"encoding": measure_distances}
)
