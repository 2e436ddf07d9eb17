"""The claims that the ablation tests. Each says that one configuration beats another."""

from dataclasses import replace
from typing import NamedTuple

from simnas.experiments.configurations import Configuration, configure


class Claim(NamedTuple):
    text: str
    better: Configuration
    worse: Configuration
    measure: str = "accuracy"


def claims(space: str) -> list[Claim]:
    suade, suals, de, ls = map(Configuration, ("suade-wa", "suals-wa", "de", "ls"))
    # DE cannot start from neighbours, so neither may SuADE in that comparison.
    random_start = configure("suade-wa", initialisation="random") if space == "301" else suade
    like_suade = configure("de", strategy="current-to-best/1", population=30)
    paths_alone = configure("suade-wa", encoding="paths")
    leader, other = ("SuALS", "SuADE") if space == "301" else ("SuADE", "SuALS")
    ahead, behind = (suals, suade) if space == "301" else (suade, suals)
    return [
        Claim("SuADE-WA beats DE", suade, de),
        Claim("... also when DE has its strategy, population and start", random_start, like_suade),
        Claim("SuADE-WA beats local search", suade, ls),
        Claim("SuALS-WA beats local search", suals, ls),
        Claim(f"{leader}-WA beats {other}-WA", ahead, behind),
        Claim(f"{leader}-WA predicts better than {other}-WA", ahead, behind, "kendall"),
        Claim("SuADE-RG beats SuADE-WA", Configuration("suade-rg"), suade),
        Claim(
            "Querying the best prediction helps SuADE-WA",
            suade,
            configure("suade-wa", query_best_predicted=False),
        ),
        Claim(
            "The extended encoding predicts better than paths alone", suade, paths_alone, "kendall"
        ),
        Claim("... and searches better in SuADE-WA", suade, paths_alone),
        Claim("... and in SuALS-WA", suals, configure("suals-wa", encoding="paths")),
        *(
            Claim(f"Not paying for repeats helps {name}", item, replace(item, pays_repeats=True))
            for name, item in (
                ("DE", like_suade),
                ("local search", ls),
                ("regularized evolution", Configuration("re")),
            )
        ),
    ]


def ablation_configurations(space: str) -> list[Configuration]:
    compared = (item for claim in claims(space) for item in (claim.better, claim.worse))
    return list(dict.fromkeys([*compared, Configuration("suals-rg")]))
