"""The CATE study: the experiments of its poster, and ours on what its encoder has learned.

It follows the poster's protocol on every source that has both accuracies: a search sees each cell's
mean validation accuracy, and is judged by the mean test accuracy of the cell that it chose.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from simnas.algorithms.catalogue import method
from simnas.experiments.configurations import Configuration, configure
from simnas.experiments.plan import Arm, Claim, Comparison, FigureSpec
from simnas.experiments.studies.encoders import ENCODERS, measure_encoders
from simnas.experiments.studies.study import Request, Study, asked_for
from simnas.support.errors import InputError

_QUERIES = {"101": 150, "301": 100}
# Most methods have nearly reached the top when the budget ends, so they are also compared earlier.
_CLAIMS = ("claims", "claims at 50 queries")
_SUMMARIES = ("summary", "summary at 50 queries")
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


def _figures(request: Request) -> list[FigureSpec]:
    benchmarks = request.benchmarks
    if not set(benchmarks) <= _QUERIES.keys():
        raise InputError("CATE encodes the spaces 101 and 301; choose one of them with --bench")
    figures = [_searches(benchmarks), _metrics(benchmarks)]
    if "101" in benchmarks:
        searches, metrics = figures
        figures = [_encodings(), searches, _outside(), _learning(), metrics]
    return asked_for(figures, request, "--study cate")


def _encodings() -> FigureSpec:
    """Every encoding in each of the three things that a search does with one."""
    comparisons = (
        _moves("Sample: random search", "cate-rs", plain="rs"),
        _moves("Perturb: regularized evolution", "cate-re", plain="re"),
        _moves("Perturb: local search", "cate-ls", plain="ls"),
        _predictions("Predict: neural network", "neural"),
        _predictions("Predict: Gaussian process", "gp"),
        _predictions("Predict: DNGO", "dngo"),
    )
    title = "Encodings under the three subroutines"
    return FigureSpec("cate-encodings", title, comparisons, "panels", _CLAIMS)


def _moves(title: str, algorithm: str, plain: str) -> Comparison:
    """Compare the encodings under one rule: draw a random vector, and move to a near one.

    `plain` names the same search without a pool, which draws a graph and moves by one edit. It
    differs in the rule, so it is tested against the adjacency encoding and never against CATE.
    """
    arms = _with_each_encoding(algorithm)
    without_pool = Arm("No pool", Configuration(plain), "no-pool")
    rule_matters = Claim(
        f"{title}: the rule without a pool beats the pool's, on adjacency",
        without_pool.configuration,
        arms["adjacency"].configuration,
    )
    claims = (*_cate_beats_others(arms, title), rule_matters)
    return Comparison("101", (*arms.values(), without_pool), title, claims)


def _predictions(title: str, predictor: str) -> Comparison:
    """Compare the encodings as the input of one predictor."""
    arms = _with_each_encoding("cate-dngo", predictor=predictor)
    if predictor == "dngo":
        # This search has a name of its own, under which `cate-search` shares its runs.
        arms["adjacency"] = replace(arms["adjacency"], configuration=Configuration("dngo"))
    return Comparison("101", tuple(arms.values()), title, _cate_beats_others(arms, title))


def _with_each_encoding(algorithm: str, **settings: str) -> dict[str, Arm]:
    """Return an arm for each encoding. They differ in nothing else."""
    return {
        encoding: Arm(label, configure(algorithm, encoding=encoding, **settings), encoding)
        for encoding, label in _ENCODING_LABELS.items()
    }


def _cate_beats_others(arms: Mapping[str, Arm], where: str) -> tuple[Claim, ...]:
    """Return the claims of a comparison whose arms are given by their encodings."""
    others = [arm for encoding, arm in arms.items() if encoding != "cate"]
    return _first_beats_others([arms["cate"], *others], where)


def _searches(benchmarks: Sequence[str]) -> FigureSpec:
    comparisons = []
    for benchmark in benchmarks:
        arms = [Arm.of(Configuration(name)) for name in _METHODS]
        if benchmark == "301":
            # The pool's genotypes have two equal cells. This arm shows what that alone is worth.
            arms.append(Arm("Random in the pool", Configuration("cate-rs"), "cate-rs"))
        comparisons.append(Comparison(benchmark, tuple(arms), claims=_first_beats_others(arms)))
    title = "CATE's searches and other methods"
    return FigureSpec("cate-search", title, tuple(comparisons), "panels", (*_SUMMARIES, *_CLAIMS))


def _outside() -> FigureSpec:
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
    return FigureSpec("cate-outside", title, (comparison,), "panels", _CLAIMS)


def _learning() -> FigureSpec:
    comparisons = []
    for algorithm in ("cate-dngo-ls", "cate-ls"):
        label = method(algorithm).label
        arms = tuple(
            Arm(variant, configure(algorithm, encoder=encoder, readout=readout), variant)
            for variant, (encoder, readout) in ENCODERS.items()
        )
        comparisons.append(Comparison("101", arms, label, _first_beats_others(arms, label)))
    return FigureSpec(
        "cate-learning",
        "What pre-training adds",
        tuple(comparisons),
        "panels",
        ("encoders", *_CLAIMS),
        measurement="encoders",
    )


def _metrics(benchmarks: Sequence[str]) -> FigureSpec:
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
    return FigureSpec("cate-metric", title, tuple(comparisons), "panels", _CLAIMS)


def _first_beats_others(arms: Sequence[Arm], where: str = "") -> tuple[Claim, ...]:
    first, *others = arms
    prefix = f"{where}: " if where else ""
    return tuple(
        Claim(f"{prefix}{first.label} beats {arm.label}", first.configuration, arm.configuration)
        for arm in others
    )


STUDY = Study(
    "cate",
    _figures,
    seeds=50,  # These take about 30 CPU minutes.
    queries=_QUERIES,
    default_bench="all",
    prefers_means=True,
    measurements={"encoders": measure_encoders},
)
