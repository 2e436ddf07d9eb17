"""The ablation study: the paper's claims, each tested against a variant that lacks one idea.

Two more variants do as the authors' code does, and so give the shapes of their Figures 16 and 17.
"""

from dataclasses import replace

from simnas.experiments.configurations import Configuration, configure
from simnas.experiments.plan import Arm, Claim, Comparison, FigureSpec
from simnas.experiments.studies.study import Request, Study, asked_for

_SUADE, _SUALS = Configuration("suade-wa"), Configuration("suals-wa")
_DE, _LOCAL_SEARCH = Configuration("de"), Configuration("ls")
_DE_LIKE_SUADE = configure("de", strategy="current-to-best/1", population=30)
_RANDOM_SEARCH = Configuration("rs")

_CLIMB = replace(configure("suade-wa", initialisation="climb"), followed=True)
_UNPRUNED = Configuration("ls-unpruned")
_AUTHORS_SEARCH = replace(_UNPRUNED, pays_repeats=True)
_LIMIT_AFTER = configure("ls-unpruned", edge_limit="after-pruning")
_LIMIT_AFTER_AND_PAYING = replace(_LIMIT_AFTER, pays_repeats=True)

_STARTS = Comparison(
    "301",
    (
        Arm("SuADE-WA, printed start", _SUADE, "suade-wa"),
        Arm("SuADE-WA, trained climb", _CLIMB, "climb"),
        Arm.of(_SUALS),
    ),
    claims=(
        Claim(
            "A trained climb improves SuADE-WA's first predictions", _CLIMB, _SUADE, "first_kendall"
        ),
        Claim("... and its final accuracy", _CLIMB, _SUADE),
    ),
)
_LOCAL_SEARCHES = Comparison(
    "101",
    (
        Arm("The authors' local search", _AUTHORS_SEARCH, "authors"),
        Arm("The authors', with free repeats", _UNPRUNED, "free repeats"),
        Arm("The authors', limit after pruning", _LIMIT_AFTER_AND_PAYING, "limit after"),
        Arm("The authors', with both", _LIMIT_AFTER, "both"),
        *map(Arm.of, (_LOCAL_SEARCH, _SUADE, _RANDOM_SEARCH)),
    ),
    claims=(
        Claim("The authors' local search beats random search", _AUTHORS_SEARCH, _RANDOM_SEARCH),
        Claim("SuADE-WA beats the authors' local search", _SUADE, _AUTHORS_SEARCH),
        Claim("Not paying for repeats helps that search", _UNPRUNED, _AUTHORS_SEARCH),
        Claim("Limiting edges after pruning helps it", _LIMIT_AFTER_AND_PAYING, _AUTHORS_SEARCH),
        Claim("With both it beats SuADE-WA", _LIMIT_AFTER, _SUADE),
    ),
)
# The chart that explains a shape in the paper, for each benchmark that has one.
_SHAPES = {
    "101": FigureSpec(
        "ablation-local-search",
        "Why local search trails in the paper",
        (_LOCAL_SEARCHES,),
        "curves",
    ),
    "301": FigureSpec(
        "ablation-start", "How SuADE's start shapes its correlations", (_STARTS,), "correlations"
    ),
}


def _against_baselines(benchmark: str) -> list[Claim]:
    # DE cannot start from neighbours, as SuADE does on 301, so neither may SuADE in that claim.
    random_start = configure("suade-wa", initialisation="random") if benchmark == "301" else _SUADE
    return [
        Claim("SuADE-WA beats DE", _SUADE, _DE),
        Claim(
            "... also when DE has its strategy, population and start", random_start, _DE_LIKE_SUADE
        ),
        Claim("SuADE-WA beats local search", _SUADE, _LOCAL_SEARCH),
        Claim("SuALS-WA beats local search", _SUALS, _LOCAL_SEARCH),
    ]


def _against_each_other(benchmark: str) -> list[Claim]:
    """The paper has SuALS ahead on 301, and SuADE on 101."""
    ahead, behind = map(Arm.of, (_SUALS, _SUADE) if benchmark == "301" else (_SUADE, _SUALS))
    pair = (ahead.configuration, behind.configuration)
    return [
        Claim(f"{ahead.label} beats {behind.label}", *pair),
        Claim(f"{ahead.label} predicts better than {behind.label}", *pair, "kendall"),
        Claim("SuADE-RG beats SuADE-WA", Configuration("suade-rg"), _SUADE),
    ]


def _of_single_ideas() -> list[Claim]:
    without_best = configure("suade-wa", query_best_predicted=False)
    paths_alone = configure("suade-wa", encoding="paths")
    return [
        Claim("Querying the best prediction helps SuADE-WA", _SUADE, without_best),
        Claim(
            "The extended encoding predicts better than paths alone", _SUADE, paths_alone, "kendall"
        ),
        Claim("... and searches better in SuADE-WA", _SUADE, paths_alone),
        Claim("... and in SuALS-WA", _SUALS, configure("suals-wa", encoding="paths")),
    ]


def _of_the_equations() -> list[Claim]:
    """Section IV-C says that Eq. 7 beats Eq. 5, which beats Eq. 4 but does not beat DE."""
    claims = []
    for label, search in (("SuADE", _SUADE), ("SuALS", _SUALS)):
        for equation, predictor in ((4, "mean"), (5, "weighted")):
            simpler = configure(search.algorithm, predictor=predictor)
            claims += [
                Claim(
                    f"{label} searches better with Eq. 7 than with Eq. {equation}", search, simpler
                ),
                Claim(
                    f"{label} predicts better with Eq. 7 than with Eq. {equation}",
                    search,
                    simpler,
                    "kendall",
                ),
            ]
    mean, weighted = (configure("suade-wa", predictor=name) for name in ("mean", "weighted"))
    return [
        *claims,
        Claim("SuADE searches better with Eq. 5 than with Eq. 4", weighted, mean),
        Claim("DE beats SuADE with Eq. 5", _DE, weighted),
    ]


def _of_free_repeats() -> list[Claim]:
    baselines = {
        "DE": _DE_LIKE_SUADE,
        "local search": _LOCAL_SEARCH,
        "regularized evolution": Configuration("re"),
    }
    return [
        Claim(f"Not paying for repeats helps {name}", free, replace(free, pays_repeats=True))
        for name, free in baselines.items()
    ]


def _of_the_papers_shapes(benchmark: str) -> list[Claim]:
    comparisons = _SHAPES[benchmark].comparisons if benchmark in _SHAPES else ()
    return [claim for comparison in comparisons for claim in comparison.claims]


def _comparison(benchmark: str) -> Comparison:
    claims = (
        *_against_baselines(benchmark),
        *_against_each_other(benchmark),
        *_of_single_ideas(),
        *_of_the_equations(),
        *_of_free_repeats(),
        *_of_the_papers_shapes(benchmark),
    )
    configurations = [side for claim in claims for side in (claim.better, claim.worse)]
    # SuALS-RG is in no claim, but the table says how often it fits a regression.
    configurations.append(Configuration("suals-rg"))
    return Comparison(benchmark, tuple(map(Arm.of, dict.fromkeys(configurations))), claims=claims)


def _figures(request: Request) -> list[FigureSpec]:
    comparisons = tuple(map(_comparison, request.benchmarks))
    table = FigureSpec("ablation", "Which claims hold", comparisons, None, ("ablation",))
    charts = [_SHAPES[name] for name in request.benchmarks if name in _SHAPES]
    return asked_for([table, *charts], request, "--study ablation")


STUDY = Study("ablation", _figures)
