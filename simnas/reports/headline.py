"""What a report opens with: a sentence on who leads, and the picture that shows it."""

from collections.abc import Sequence

import numpy as np

from simnas.experiments.configurations import Configuration
from simnas.experiments.plan import Exhibit
from simnas.reports.few_shot_ranking import few_shot_headline
from simnas.reports.frames import places_frame
from simnas.reports.labels import on_benchmark, rounded_alike, with_margin
from simnas.reports.outcomes import Outcome
from simnas.reports.significance import LEVEL, critical_difference, differences, estimate
from simnas.reports.summaries import ranked_configurations
from simnas.support.arrays import Floats

# The main picture is the first chart of the earliest of these kinds that a plan has.
_MAIN_KINDS = (
    "critical difference",
    "front",
    "rank by queries",
    "rank by steps",
    "rank by seconds",
    "regret by queries",
    "value by queries",
)


def main_exhibit(exhibits: Sequence[Exhibit]) -> Exhibit | None:
    """Pick the exhibit whose chart says most about who leads."""

    def importance(exhibit: Exhibit) -> tuple[int, bool]:
        if exhibit.chart in _MAIN_KINDS:
            return _MAIN_KINDS.index(exhibit.chart), False
        shows_searches = exhibit.chart in ("curves", "panels") and "summary" in exhibit.tables
        return len(_MAIN_KINDS), not shows_searches

    return min((exhibit for exhibit in exhibits if exhibit.chart), key=importance, default=None)


def headlines(exhibits: Sequence[Exhibit], outcomes: Sequence[Outcome]) -> list[str]:
    """Say who leads: over all benchmarks of a comparison, or on each benchmark of a study."""
    if any("standings" in exhibit.tables for exhibit in exhibits):
        return [_overall(outcomes) if len(outcomes) > 1 else _on_one_table(outcomes[0])]
    if any("few-shot" in exhibit.tables for exhibit in exhibits):
        return [few_shot_headline(outcome) for outcome in outcomes]
    sentences = []
    for outcome in outcomes:
        summarised = [exhibit for exhibit in exhibits if "summary" in exhibit.tables]
        if ranked := ranked_configurations(outcome, summarised):
            result = f"a {outcome.measure_name} of {with_margin(outcome.accuracy(ranked[0]))}%"
            samples = [outcome.finals(item)["accuracy"] for item in ranked]
            sentences.append(_sentence(outcome, ranked, result, samples))
    return sentences


def _on_one_table(outcome: Outcome) -> str:
    ranked = sorted(outcome.configurations, key=outcome.mean_shortfall)
    finals = outcome.finals(ranked[0])
    (value,) = rounded_alike([estimate(finals["valid"])])
    result = f"a best {outcome.experiment.source.objective} of {value}" if value else "no result"
    if outcome.has_front:
        missed = outcome.mean_shortfall(ranked[0])
        result = f"a front that misses {missed:.2%} of the true one's hypervolume"
    elif outcome.has_ranks:
        result += f" and a cell of rank {np.exp(outcome.mean_shortfall(ranked[0])):,.1f}"
    elif outcome.has_regret and value:
        result += f" and a regret of {np.exp(outcome.mean_shortfall(ranked[0])):.3g}"
    least = outcome.mean_shortfall(ranked[0])
    tied = [item for item in ranked if outcome.mean_shortfall(item) == least]
    if len(tied) > 1:
        names = _listed([outcome.setups[item].full_label for item in tied])
        return f"{names} share the lead {_where(outcome)}. The first of them has {result}."
    return _sentence(outcome, ranked, result, [outcome.shortfalls(item) for item in ranked])


def _where(outcome: Outcome) -> str:
    return f"{on_benchmark(outcome)} after {outcome.experiment.budget}"


def _sentence(
    outcome: Outcome, ranked: list[Configuration], result: str, samples: list[Floats]
) -> str:
    """`samples` holds what is tested of each configuration in `ranked`."""
    leader, *others = (outcome.setups[item].full_label for item in ranked)
    where = _where(outcome)
    if not others:
        return f"{leader} reaches {result} {where}."
    tests = differences([(samples[0], sample) for sample in samples[1:]])
    alike = [label for label, test in zip(others, tests, strict=True) if not test.p < LEVEL]
    return f"{leader} leads {where}, with {result}. {_certainty(alike, others)}"


def _overall(outcomes: Sequence[Outcome]) -> str:
    places = places_frame(outcomes)
    average = places.mean(axis=1)
    leader, *others = average.index
    if not others:
        return f"{leader} ran alone on {len(outcomes)} benchmarks."
    budgets = {str(outcome.experiment.budget) for outcome in outcomes}
    budget = budgets.pop() if len(budgets) == 1 else "each benchmark's budget of steps"
    if len(tied := list(average.index[average == average[leader]])) > 1:
        return (
            f"{_listed(tied)} share the lead after {budget}, with an average place of "
            f"{average[leader]:.2f} on {len(outcomes)} benchmarks."
        )
    firsts = int((places.loc[leader] == places.min()).sum())
    least_lead = critical_difference(*places.shape)
    alike = [other for other in others if average[other] - average[leader] < least_lead]
    return (
        f"{leader} leads after {budget}: it is first on {firsts} of "
        f"{len(outcomes)} benchmarks, with an average place of {average[leader]:.2f}. "
        f"{_certainty(alike, others)}"
    )


def _certainty(alike: list[str], others: list[str]) -> str:
    if not alike:
        return "Its lead over every other method is significant."
    if alike == others:
        return "Its lead is not significant over any other method."
    return f"Its lead over {_listed(alike)} is not significant."


def _listed(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
