"""What a report opens with: a chart, and above it a sentence on who leads in that chart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simnas.experiments.plan import Arm, Comparison, FigureSpec
from simnas.reports.few_shot_ranking import few_shot_headline
from simnas.reports.labels import listed, on_benchmark, rounded_alike, with_margin
from simnas.reports.outcomes import Outcome
from simnas.reports.significance import LEVEL, critical_difference, differences, estimate
from simnas.support.arrays import Floats

# A chart can open a report if it contributes to one of these tables, which rank methods.
_RANKING_TABLES = {"standings", "few-shot", "summary"}
# Of those, the first chart of the earliest of these kinds is taken. The chart of fronts is none of
# them, since it leaves out all but the leading methods.
_MAIN_KINDS = (
    "critical difference",
    *("missed by queries", "missed by steps", "missed by seconds"),
    *("rank by queries", "rank by steps", "rank by seconds"),
    "regret by queries",
    *("value by queries", "value by steps", "value by seconds"),
    *("few-shot", "curves", "panels", "correlations", "robustness"),
)


class Headline(NamedTuple):
    sentences: list[str]
    chart: str
    """The name of the chart that the sentences speak of."""


def headlines(figures: Sequence[FigureSpec], outcomes: Sequence[Outcome]) -> list[Headline]:
    """Pick the chart that says most about who leads on each benchmark, and say what it shows."""
    candidates = [
        figure
        for kind in _MAIN_KINDS
        for figure in figures
        if figure.chart == kind and _RANKING_TABLES.intersection(figure.tables)
    ]
    found, remaining = [], list(outcomes)
    for figure in candidates:
        shown = [outcome for outcome in remaining if figure.comparisons_on(outcome.experiment)]
        if shown:
            found.append(Headline(_sentences(figure, shown), figure.name))
            remaining = [outcome for outcome in remaining if outcome not in shown]
    return found


def _sentences(figure: FigureSpec, outcomes: Sequence[Outcome]) -> list[str]:
    if "standings" in figure.tables:
        return [_overall(outcomes) if len(outcomes) > 1 else _on_one_table(outcomes[0])]
    if "few-shot" in figure.tables:
        return [few_shot_headline(outcome) for outcome in outcomes]
    # The terminal prints these sentences beneath tables that may hold the methods of other figures.
    named = f"Figure {figure.name}" if figure.name.isdigit() else f"figure_{figure.name}"
    sentences = []
    for outcome in outcomes:
        for comparison in figure.comparisons_on(outcome.experiment):
            panel = f" ({comparison.title})" if comparison.title else ""
            sentences.append(f"In {named}{panel}, {_on_one_panel(figure, outcome, comparison)}")
    return sentences


def _on_one_panel(figure: FigureSpec, outcome: Outcome, comparison: Comparison) -> str:
    if figure.chart == "robustness":
        return _on_settings(outcome, comparison.arms)
    if figure.chart == "correlations":
        return _on_correlations(outcome, comparison.arms)
    ranked = sorted(comparison.arms, key=lambda arm: -outcome.accuracy(arm.configuration).mean)
    best = with_margin(outcome.accuracy(ranked[0].configuration))
    samples = [outcome.finals(arm.configuration)["accuracy"] for arm in ranked]
    labels = [arm.label for arm in ranked]
    return _sentence(outcome, labels, f"a {outcome.measure_name} of {best}%", samples)


def _on_settings(outcome: Outcome, grid: Sequence[Arm]) -> str:
    shown = outcome.used_best_worst([arm.configuration for arm in grid])
    used, best, worst = (outcome.accuracy(shown[role]) for role in ("used", "best", "worst"))
    return (
        f"{outcome.setups[shown['used']].label} reaches a {outcome.measure_name} of "
        f"{with_margin(used)}% {_where(outcome)} with the paper's settings. Over the "
        f"{len(grid)} settings of the grid, it ranges from {worst.mean:.2f}% to {best.mean:.2f}%."
    )


def _on_correlations(outcome: Outcome, arms: Sequence[Arm]) -> str:
    taus = {arm.label: outcome.finals(arm.configuration)["kendall"] for arm in arms}
    known = [label for label in taus if not np.isnan(taus[label]).all()]
    if not known:
        return f"no method has a correlation {_where(outcome)}."
    ranked = sorted(known, key=lambda label: -estimate(taus[label]).mean)
    result = f"a Kendall's τ of {with_margin(estimate(taus[ranked[0]]))}"
    return _sentence(outcome, ranked, result, [taus[label] for label in ranked])


def _on_one_table(outcome: Outcome) -> str:
    ranked = sorted(outcome.configurations, key=outcome.mean_shortfall)
    finals = outcome.finals(ranked[0])
    (value,) = rounded_alike([estimate(finals["valid"])])
    result = f"a best {outcome.experiment.source.objective} of {value}" if value else "no result"
    least = outcome.mean_shortfall(ranked[0])
    if outcome.has_front:
        result = f"a front that misses {least:.2%} of the true one's hypervolume"
    elif outcome.has_ranks:
        result += f" and a cell of rank {np.exp(least):,.1f}"
    elif outcome.has_regret and value:
        result += f" and a regret of {np.exp(least):.3g}"
    tied = [item for item in ranked if outcome.mean_shortfall(item) == least]
    labels = [outcome.setups[item].full_label for item in ranked]
    if len(tied) > 1:
        names = listed(labels[: len(tied)])
        return f"{names} share the lead {_where(outcome)}. The first of them has {result}."
    return _sentence(outcome, labels, result, [outcome.shortfalls(item) for item in ranked])


def _where(outcome: Outcome) -> str:
    return f"{on_benchmark(outcome)} after {outcome.experiment.budget}"


def _sentence(outcome: Outcome, ranked: list[str], result: str, samples: list[Floats]) -> str:
    """`ranked` names the methods from the best, and `samples` holds what is tested of each."""
    leader, *others = ranked
    where = _where(outcome)
    if not others:
        return f"{leader} reaches {result} {where}."
    tests = differences([(samples[0], sample) for sample in samples[1:]])
    alike = [label for label, test in zip(others, tests, strict=True) if not test.p < LEVEL]
    return f"{leader} leads {where}, with {result}. {_certainty(alike, others)}"


def _overall(outcomes: Sequence[Outcome]) -> str:
    from simnas.reports.frames import ranks_frame  # Only a comparison waits for pandas.

    ranks = ranks_frame(outcomes)
    average = ranks.mean(axis=1)
    leader, *others = average.index
    if not others:
        return f"{leader} ran alone on {len(outcomes)} benchmarks."
    budgets = {str(outcome.experiment.budget) for outcome in outcomes}
    budget = budgets.pop() if len(budgets) == 1 else "each benchmark's budget of steps"
    if len(tied := list(average.index[average == average[leader]])) > 1:
        return (
            f"{listed(tied)} share the lead after {budget}, with an average place of "
            f"{average[leader]:.2f} on {len(outcomes)} benchmarks."
        )
    firsts = int((ranks.loc[leader] == ranks.min()).sum())
    least_lead = critical_difference(*ranks.shape)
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
    return f"Its lead over {listed(alike)} is not significant."
