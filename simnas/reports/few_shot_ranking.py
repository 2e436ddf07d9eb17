"""The chart and the table of the few-shot study."""

from collections.abc import Sequence

import numpy as np

from simnas.experiments.plan import FigureSpec
from simnas.experiments.studies.few_shot import NAME, PUBLISHED, SIZES, FewShotScores
from simnas.reports.labels import benchmark_heading, on_benchmark, source_note, with_margin
from simnas.reports.outcomes import Outcome
from simnas.reports.parts import Chart, Curve, Panel, Series, Table, plain_line
from simnas.reports.significance import Estimate, estimate
from simnas.surrogates.own_model import is_built_in


def few_shot_chart(figure: FigureSpec, outcomes: Sequence[Outcome]) -> Chart:
    panels, notes = [], []
    for outcome in outcomes:
        scores = _scores(outcome)
        sizes = np.array(scores.sizes, float)
        series = []
        for kind, draws in scores.kendalls.items():
            mean, margin = np.array(_by_size(draws)).T
            curve = Curve(sizes, mean, mean - margin, mean + margin)
            series.append(Series(_label(kind), curve, kind, "points"))
        for name, taus in _published(outcome).items():
            curve = plain_line(sizes, np.array(taus))
            series.append(Series(f"{name} (published)", curve, name, "points"))
        source = str(outcome.experiment.source)
        y_label = f"Kendall's τ against {_truth(outcome)}"
        panels.append(Panel(benchmark_heading(outcome), "Training cells", y_label, series, source))
        notes.append(f"Source: {source}. {len(scores.seeds)} seeds.")
    notes.append("Points are means over the seeds, and bars are their 95% confidence intervals.")
    if any(map(_published, outcomes)):
        notes.append("The published values were measured on the real benchmark.")
    return Chart(figure.name, figure.title, panels, source_note(outcomes), notes)


def few_shot_table(outcome: Outcome, _: FigureSpec) -> list[Table]:
    scores = _scores(outcome)
    rows = [
        [_label(kind), *(with_margin(tau, 3) for tau in _by_size(draws))]
        for kind, draws in scores.kendalls.items()
    ]
    rows += [
        [f"{name}, as published on the real benchmark", *map(str, taus)]
        for name, taus in _published(outcome).items()
    ]
    title = f"Kendall's τ against {_truth(outcome)}, after training on a few cells"
    columns = ["Predictor", *(f"{size} cells" for size in scores.sizes)]
    note = f"Means of {len(scores.seeds)} draws, with 95% confidence intervals."
    for kind, draws in scores.kendalls.items():
        if missing := np.isnan(draws).sum():
            note += (
                f" {_label(kind)} has no τ in {missing} of its {np.size(draws)} fits, which are "
                "left out: all predictions or all true values were equal, or all trainings failed."
            )
    return [Table("few_shot", title, columns, rows, str(outcome.experiment.source), note)]


def few_shot_headline(outcome: Outcome) -> str:
    """Say which predictor ranks best after learning from the most cells."""
    scores = _scores(outcome)
    where = f"{on_benchmark(outcome)} after learning from {scores.sizes[-1]} cells"
    taus = {kind: _by_size(draws)[-1] for kind, draws in scores.kendalls.items()}
    if not (known := [kind for kind, tau in taus.items() if not np.isnan(tau.mean)]):
        return f"No predictor has a Kendall's τ {where}."
    best = max(known, key=lambda kind: taus[kind].mean)
    verb = "has the highest" if len(taus) > 1 else "has this"
    # The figure also shows published values, which may be higher.
    among = "Of the predictors run here, " if _published(outcome) and len(taus) > 1 else ""
    return f"{among}{_label(best)} {verb} Kendall's τ {where}: {with_margin(taus[best], 3)}."


def _scores(outcome: Outcome) -> FewShotScores:
    return outcome.store.measurement(outcome.experiment, NAME, FewShotScores)


def _label(predictor: str) -> str:
    return predictor.upper() if is_built_in(predictor) else predictor


def _truth(outcome: Outcome) -> str:
    """Name what the predictions are compared with."""
    source = outcome.experiment.source
    if source.objective == "accuracy":
        return f"mean {outcome.measure_name}"
    return "mean test score" if source.has_test else f"mean {source.objective}"


def _by_size(draws: list[list[float]]) -> list[Estimate]:
    return [estimate(column) for column in np.transpose(draws)]


def _published(outcome: Outcome) -> dict[str, tuple[float, float, float]]:
    is_comparable = outcome.experiment.name == "101" and _scores(outcome).sizes == SIZES
    return PUBLISHED if is_comparable else {}
