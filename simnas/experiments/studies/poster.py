"""The CATE study: the experiments of its poster, and ours on what its encoder has learned."""

from collections.abc import Sequence

from simnas.algorithms.catalogue import method
from simnas.experiments.configurations import Configuration, configure
from simnas.experiments.plan import Arm, Claim, Comparison, Exhibit
from simnas.experiments.studies.encoders import ENCODERS, measure_encoders
from simnas.experiments.studies.study import Request, Study, asked_for
from simnas.support.errors import InputError

_QUERIES = {"101": 150, "301": 100}
_ENCODING_LABELS = {
    "adjacency": "Adjacency",
    "paths": "Path",
    "truncated": "Truncated path",
    "extended": "Extended path",
    "cate": "CATE",
}
_METHODS = (
    *("cate-dngo-ls", "cate-dngo", "cate-ls", "dngo", "bananas"),
    *("subo", "suals-wa", "suade-wa", "ls", "re", "rs"),
)


def _exhibits(request: Request) -> list[Exhibit]:
    benchmarks = request.benchmarks
    if not set(benchmarks) <= _QUERIES.keys():
        raise InputError("CATE encodes the spaces 101 and 301; choose one of them with --bench")
    exhibits = [_searches(benchmarks), _metrics(benchmarks)]
    if "101" in benchmarks:
        searches, metrics = exhibits
        exhibits = [_encodings(), searches, _outside(), _learning(), metrics]
    return asked_for(exhibits, request, "--study cate")


def _encodings() -> Exhibit:
    """Every encoding in each of the three things that a search does with one."""
    comparisons = (
        _with_each_encoding("Sample: random search", "cate-rs", plain="rs"),
        _with_each_encoding("Perturb: regularized evolution", "cate-re", plain="re"),
        _with_each_encoding("Perturb: local search", "cate-ls", plain="ls"),
        _with_each_encoding("Predict: neural network", "cate-dngo", predictor="neural"),
        _with_each_encoding("Predict: Gaussian process", "cate-dngo", predictor="gp"),
        _with_each_encoding("Predict: DNGO", "cate-dngo", plain="dngo"),
    )
    title = "Encodings under the three subroutines"
    return Exhibit("cate-encodings", title, comparisons, "panels", ("claims",))


def _with_each_encoding(
    title: str, algorithm: str, plain: str | None = None, **settings: str
) -> Comparison:
    """`plain` names the baseline that works on the adjacency matrix and operations themselves."""
    arms = []
    for encoding, label in _ENCODING_LABELS.items():
        if plain and encoding == "adjacency":
            configuration = Configuration(plain)
        else:
            configuration = configure(algorithm, encoding=encoding, **settings)
        arms.append(Arm(label, configuration, encoding))
    cate_first = arms[::-1]
    return Comparison("101", tuple(arms), title, _first_beats_others(cate_first, title))


def _searches(benchmarks: Sequence[str]) -> Exhibit:
    comparisons = []
    for benchmark in benchmarks:
        arms = [Arm.of(Configuration(name)) for name in _METHODS]
        if benchmark == "301":
            # The pool's genotypes have two equal cells. This arm shows what that alone is worth.
            arms.append(Arm("Random in the pool", Configuration("cate-rs"), "cate-rs"))
        comparisons.append(Comparison(benchmark, tuple(arms), claims=_first_beats_others(arms)))
    title = "CATE's searches and other methods"
    return Exhibit("cate-search", title, tuple(comparisons), "panels", ("summary", "claims"))


def _outside() -> Exhibit:
    """A search among cells that are larger than any which the encoder was pre-trained on."""
    settings = {"predictor": "linear", "subset": "six-vertices"}
    on_small_cells = configure("cate-dngo", encoder="small-cells", **settings)
    untrained = configure("cate-dngo", encoder="untrained", **settings)
    arms = (
        Arm("CATE, pre-trained on up to 7 edges", on_small_cells, "cate"),
        Arm("CATE, untrained", untrained, "Untrained"),
        Arm("Adjacency", configure("dngo", **settings), "adjacency"),
    )
    cells = "Cells of 6 vertices and 7 to 9 edges"
    comparison = Comparison("101", arms, cells, _first_beats_others(arms))
    title = "Outside the training space"
    return Exhibit("cate-outside", title, (comparison,), "panels", ("claims",))


def _learning() -> Exhibit:
    comparisons = []
    for algorithm in ("cate-dngo-ls", "cate-ls"):
        label = method(algorithm).label
        arms = tuple(
            Arm(variant, configure(algorithm, encoder=encoder, readout=readout), variant)
            for variant, (encoder, readout) in ENCODERS.items()
        )
        comparisons.append(Comparison("101", arms, label, _first_beats_others(arms, label)))
    return Exhibit(
        "cate-learning",
        "What pre-training adds",
        tuple(comparisons),
        "panels",
        ("encoders", "claims"),
        measurement="encoders",
    )


def _metrics(benchmarks: Sequence[str]) -> Exhibit:
    comparisons = []
    for benchmark in benchmarks:
        for algorithm in ("suade-wa", "suals-wa", "suals-rg"):
            label = method(algorithm).label
            jaccard, cate = Configuration(algorithm), configure(algorithm, encoding="cate")
            arms = (Arm("Jaccard", jaccard, "extended"), Arm("CATE", cate, "cate"))
            claims = (
                Claim(f"{label}: Jaccard beats CATE", jaccard, cate),
                Claim(f"{label}: Jaccard predicts better than CATE", jaccard, cate, "kendall"),
            )
            comparisons.append(Comparison(benchmark, arms, label, claims))
    title = "CATE's distance and Jaccard's in the similarity network"
    return Exhibit("cate-metric", title, tuple(comparisons), "panels", ("claims",))


def _first_beats_others(arms: Sequence[Arm], where: str = "") -> tuple[Claim, ...]:
    first, *others = arms
    prefix = f"{where}: " if where else ""
    return tuple(
        Claim(f"{prefix}{first.label} beats {arm.label}", first.configuration, arm.configuration)
        for arm in others
    )


STUDY = Study(
    "cate",
    _exhibits,
    seeds=50,  # These take about 20 minutes on two cores.
    queries=_QUERIES,
    default_bench="all",
    measurements={"encoders": measure_encoders},
)
