"""The tables that test differences, and those of the studies."""

from collections.abc import Sequence
from math import isnan

import numpy as np

from simnas.algorithms.catalogue import method
from simnas.experiments.configurations import Configuration
from simnas.experiments.studies.ablation import Claim, claims
from simnas.experiments.studies.encoders import RANKED, TRAINED, EncoderStudy
from simnas.experiments.studies.few_shot import PUBLISHED, SIZES, FewShotStudy
from simnas.experiments.studies.poster import TITLES, cate_claims, panels
from simnas.reports.outcomes import Outcome, estimate
from simnas.reports.significance import LEVEL, METHOD, Comparison, compare
from simnas.reports.summaries import Table, summary, with_margin
from simnas.support.arrays import Floats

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
            method(item.algorithm).label,
            *_test_cells(test),
            "behind" if test.p < LEVEL else "not shown to differ",
        ]
        for item, test in zip(others, comparisons, strict=True)
    ]
    title = f"How far {method(leader.algorithm).label} leads, in points of {outcome.measure_name}"
    columns = ["Algorithm", *_TEST_COLUMNS, "Verdict"]
    return Table("tests", title, columns, rows, str(outcome.experiment.source), METHOD)


def _claim_rows(outcome: Outcome, listed: Sequence[Claim]) -> list[list[str]]:
    pairs = {
        claim.text: (
            scale * outcome.finals(claim.better)[claim.measure],
            scale * outcome.finals(claim.worse)[claim.measure],
        )
        for claim in listed
        for scale in [100 if claim.measure == "accuracy" else 1]
    }
    return _verdict_rows(pairs)


def _verdict_rows(pairs: dict[str, tuple[Floats, Floats]]) -> list[list[str]]:
    rows = []
    for (text, pair), test in zip(pairs.items(), compare(list(pairs.values())), strict=True):
        means = " against ".join(f"{estimate(values).mean:.2f}" for values in pair)
        verdict = (
            "not shown" if not test.p < LEVEL else "yes" if test.effect > 0 else "no, reversed"
        )
        rows.append([text, means, *_test_cells(test), verdict])
    return rows


def _claims_table(name: str, title: str, rows: list[list[str]], outcome: Outcome) -> Table:
    note = f"Figures are final {outcome.measure_name} (%), or Kendall's τ for predictions. {METHOD}"
    columns = ["Claim", "Our figure", *_TEST_COLUMNS, "Holds?"]
    return Table(name, title, columns, rows, str(outcome.experiment.source), note)


def ablation_table(outcome: Outcome) -> Table:
    rows = _claim_rows(outcome, claims(outcome.experiment.space))
    for name in ("suade-rg", "suals-rg"):
        fitted = 1 - estimate(outcome.finals(Configuration(name))["fallback_share"]).mean
        text = f"Most of {method(name).label}'s predictions come from a regression"
        rows.append([text, f"{fitted:.1%}", "", "", "", "yes" if fitted > 0.5 else "no"])
    return _claims_table("ablation", "Which claims hold", rows, outcome)


def cate_tables(outcome: Outcome, figures: Sequence[str]) -> list[Table]:
    space, tables = outcome.experiment.space, []
    for figure in figures:
        if not (shown := panels(figure, space)):
            continue
        if figure == "cate-search":
            tables.append(summary(outcome, [arm.configuration for arm in shown[""]]))
        if figure == "cate-learning":
            tables += _encoder_tables(outcome)
        rows = _claim_rows(outcome, cate_claims(figure, space))
        tables.append(_claims_table("claims", TITLES[figure], rows, outcome))
    return tables


def _encoder_tables(outcome: Outcome) -> list[Table]:
    study = outcome.store.study(outcome.experiment, "encoders", EncoderStudy)
    kendalls = {label: np.array(draws) for label, draws in study.kendalls.items()}
    rows = [
        [label, f"{made.accuracy:.1%}", f"{made.majority:.1%}", with_margin(estimate(draws), 3)]
        for (label, draws), made in zip(kendalls.items(), study.pretraining.values(), strict=True)
    ]
    first, *others = kendalls
    columns = ["Encoder", "Masked operations guessed", "Majority guess", "Kendall's τ of DNGO"]
    note = (
        f"Guesses are on held-out cells. In each of {len(kendalls[first])} draws, DNGO learns "
        f"{TRAINED} random cells and ranks {RANKED:,}."
    )
    pairs = {
        f"{first} predicts better than {other}": (kendalls[first], kendalls[other])
        for other in others
    }
    return [
        Table("encoders", "The encoders", columns, rows, str(outcome.experiment.source), note),
        _claims_table("claims", "The encoders as DNGO's input", _verdict_rows(pairs), outcome),
    ]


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
