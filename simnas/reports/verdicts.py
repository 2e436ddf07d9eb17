"""The tables that test a study's claims."""

from dataclasses import replace
from math import isnan

import numpy as np

from simnas.experiments.plan import FigureSpec
from simnas.experiments.studies.encoders import RANKED, TRAINED, EncoderScores
from simnas.reports.labels import with_margin
from simnas.reports.outcomes import Outcome
from simnas.reports.parts import Table
from simnas.reports.significance import LEVEL, METHOD, Difference, differences, estimate
from simnas.support.arrays import Floats

TEST_COLUMNS = ["Difference", "Cohen's d", "Corrected p"]

# For each claim, the values of the side that should be better, and of the other.
Evidence = dict[str, tuple[Floats, Floats]]


def describe_test(test: Difference) -> list[str]:
    """Return the texts for `TEST_COLUMNS`."""
    effect = "" if isnan(test.effect) else f"{test.effect:.2f}"
    if isnan(test.p):
        p = ""
    elif test.p < 0.001:
        p = "< 0.001"
    else:
        p = f"{test.p:.3f}"
    return [with_margin(test.size, 3), effect, p]


def claims_table(outcome: Outcome, figure: FigureSpec) -> list[Table]:
    rows = _verdict_rows(_evidence(outcome, figure))
    return [_table("claims", figure.title, rows, outcome)]


def early_claims_table(outcome: Outcome, figure: FigureSpec, *, queries: int) -> list[Table]:
    """Test the claims about accuracy on the first `queries` of the same runs."""
    if not goes_beyond(outcome, queries):
        return []
    evidence = {
        claim.text: (
            outcome.accuracies_after(claim.better, queries),
            outcome.accuracies_after(claim.worse, queries),
        )
        for comparison in figure.comparisons_on(outcome.experiment)
        for claim in comparison.claims
        if claim.measure == "accuracy"
    }
    title = f"{figure.title}, after {queries} queries"
    table = _table(f"claims_at_{queries}", title, _verdict_rows(evidence), outcome)
    note = f"Figures are {outcome.measure_name} (%) after {queries} queries. {METHOD}"
    return [replace(table, note=note)]


def goes_beyond(outcome: Outcome, queries: int) -> bool:
    """Say whether the budget gives every run more than that many queries."""
    return (outcome.experiment.budget.queries or 0) > queries


def ablation_table(outcome: Outcome, figure: FigureSpec) -> list[Table]:
    """Test the claims, and add how often each arm that predicts with RG really fits a line."""
    rows = _verdict_rows(_evidence(outcome, figure))
    for arm in figure.arms_on(outcome.experiment):
        if outcome.setups[arm.configuration].settings.get("predictor") == "rg":
            fitted = 1 - estimate(outcome.finals(arm.configuration)["fallback_share"]).mean
            text = f"Most of {arm.label}'s predictions come from a regression"
            rows.append([text, f"{fitted:.1%}", "", "", "", "yes" if fitted > 0.5 else "no"])
    return [_table("ablation", figure.title, rows, outcome)]


def encoder_tables(outcome: Outcome, _: FigureSpec) -> list[Table]:
    """List what each CATE encoder has learned, and test the first against the others."""
    scores = outcome.store.measurement(outcome.experiment, "encoders", EncoderScores)
    kendalls = {label: np.array(draws) for label, draws in scores.kendalls.items()}
    rows = []
    for label, pretraining in scores.pretraining.items():
        kendall = with_margin(estimate(kendalls[label]), 3)
        rows.append([label, f"{pretraining.accuracy:.1%}", f"{pretraining.majority:.1%}", kendall])
    first, *others = kendalls
    columns = ["Encoder", "Masked operations guessed", "Majority guess", "Kendall's τ of DNGO"]
    note = (
        f"Guesses are on held-out cells. In each of {len(kendalls[first])} draws, DNGO learns "
        f"{TRAINED} random cells and ranks {RANKED:,}."
    )
    evidence = {
        f"{first} predicts better than {other}": (kendalls[first], kendalls[other])
        for other in others
    }
    return [
        Table("encoders", "The encoders", columns, rows, str(outcome.experiment.source), note),
        _table("claims", "The encoders as DNGO's input", _verdict_rows(evidence), outcome),
    ]


def _evidence(outcome: Outcome, figure: FigureSpec) -> Evidence:
    evidence = {}
    for comparison in figure.comparisons_on(outcome.experiment):
        for claim in comparison.claims:
            scale = 100 if claim.measure == "accuracy" else 1
            better = scale * outcome.finals(claim.better)[claim.measure]
            worse = scale * outcome.finals(claim.worse)[claim.measure]
            evidence[claim.text] = (better, worse)
    return evidence


def _verdict_rows(evidence: Evidence) -> list[list[str]]:
    rows = []
    tests = differences(list(evidence.values()))
    for (text, sides), test in zip(evidence.items(), tests, strict=True):
        means = " against ".join(f"{estimate(values).mean:.2f}" for values in sides)
        rows.append([text, means, *describe_test(test), _verdict(test)])
    return rows


def _verdict(test: Difference) -> str:
    if test.p < LEVEL:
        return "yes" if test.effect > 0 else "no, reversed"
    return "not shown"


def _table(name: str, title: str, rows: list[list[str]], outcome: Outcome) -> Table:
    note = f"Figures are final {outcome.measure_name} (%), or Kendall's τ for predictions. {METHOD}"
    columns = ["Claim", "Our figure", *TEST_COLUMNS, "Holds?"]
    return Table(name, title, columns, rows, str(outcome.experiment.source), note)
