"""The tables that test differences, and those of the studies."""

from collections.abc import Sequence
from math import isnan

import numpy as np

from catalogue import entry
from claims import claims
from configurations import Configuration
from few_shot import PUBLISHED, SIZES, FewShotStudy
from significance import LEVEL, METHOD, Comparison, compare
from summaries import Outcome, estimate
from tables import Table, with_margin

_TEST_COLUMNS = ["Difference", "Cohen's d", "Corrected p"]


def _test_cells(comparison: Comparison, digits: int = 3) -> list[str]:
    difference, effect, p = comparison
    shown = "" if isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"
    return [with_margin(difference, digits), "" if isnan(effect) else f"{effect:.2f}", shown]


def leader_table(outcome: Outcome, configurations: Sequence[Configuration]) -> Table:
    leader, *others = sorted(configurations, key=lambda item: -outcome.accuracy(item).mean)
    best = 100 * outcome.finals(leader)["accuracy"]
    comparisons = compare([(best, 100 * outcome.finals(item)["accuracy"]) for item in others])
    rows = [
        [
            entry(item.algorithm).label,
            *_test_cells(test),
            "behind" if test.p < LEVEL else "not shown to differ",
        ]
        for item, test in zip(others, comparisons, strict=True)
    ]
    title = f"How far {entry(leader.algorithm).label} leads, in points of {outcome.measure_name}"
    columns = ["Algorithm", *_TEST_COLUMNS, "Verdict"]
    return Table("tests", title, columns, rows, str(outcome.experiment.source), METHOD)


def ablation_table(outcome: Outcome) -> Table:
    listed = claims(outcome.experiment.space)
    pairs = [
        (
            scale * outcome.finals(claim.better)[claim.measure],
            scale * outcome.finals(claim.worse)[claim.measure],
        )
        for claim in listed
        for scale in [100 if claim.measure == "accuracy" else 1]
    ]
    rows = []
    for claim, pair, test in zip(listed, pairs, compare(pairs), strict=True):
        means = " against ".join(f"{estimate(values).mean:.2f}" for values in pair)
        verdict = (
            "not shown" if not test.p < LEVEL else "yes" if test.effect > 0 else "no, reversed"
        )
        rows.append([claim.text, means, *_test_cells(test), verdict])
    for name in ("suade-rg", "suals-rg"):
        fitted = 1 - estimate(outcome.finals(Configuration(name))["fallback_share"]).mean
        text = f"Most of {entry(name).label}'s predictions come from a regression"
        rows.append([text, f"{fitted:.1%}", "", "", "", "yes" if fitted > 0.5 else "no"])
    note = f"Figures are final {outcome.measure_name} (%), or Kendall's τ for predictions. {METHOD}"
    columns = ["Claim", "Our figure", *_TEST_COLUMNS, "Holds?"]
    return Table(
        "ablation", "Which claims hold", columns, rows, str(outcome.experiment.source), note
    )


def few_shot_table(outcome: Outcome) -> Table:
    study = outcome.store.study(outcome.experiment, "few-shot", FewShotStudy)
    rows = [
        [kind.upper(), *(with_margin(estimate(column), 3) for column in np.transpose(draws))]
        for kind, draws in study.kendalls.items()
    ]
    if outcome.experiment.space == "101":
        rows += [
            [f"{name}, as published on the real benchmark", *map(str, taus)]
            for name, taus in PUBLISHED.items()
        ]
    title = f"Kendall's τ against mean {outcome.measure_name}, after training on a few cells"
    columns = ["Predictor", *(f"{size} cells" for size in SIZES)]
    note = f"Means of {len(study.seeds)} draws, with 95% confidence intervals."
    return Table("few_shot", title, columns, rows, str(outcome.experiment.source), note)
