"""A comparison's summary as a LaTeX table, which needs the booktabs package."""

from collections.abc import Sequence

import pandas as pd
from tabulate import LATEX_ESCAPE_RULES

from simnas.experiments.plan import Experiment
from simnas.reports.labels import aims, ranking_note, rounded_alike, seeds_and_budget
from simnas.reports.outcomes import Outcome
from simnas.reports.significance import Estimate
from simnas.support.errors import InputError, unknown

_MEANINGS = {
    "value": "Mean of the best value found, with its 95% confidence interval.",
    "rank": "Geometric mean of the found cell's rank in its table; 1 is the optimum.",
    "regret": "Geometric mean of the best value's distance from the optimum.",
    "missed": "Mean percentage of the true front's hypervolume that was missed.",
}


def notes_on(outcomes: Sequence[Outcome]) -> list[str]:
    """Return what a caption needs: each benchmark's source, aims and runs, and what ranks mean."""
    notes = []
    for outcome in outcomes:
        name, source = outcome.experiment.name, outcome.experiment.source
        notes.append(f"{name}: {source}; {aims(source)}; {seeds_and_budget(outcome)}.")
    return [*notes, ranking_note(outcomes)] if len(outcomes) > 1 else notes


def latex_table(
    summary: pd.DataFrame,
    ranks: pd.DataFrame,
    experiments: Sequence[Experiment],
    notes: Sequence[str],
    measure: str,
) -> str:
    """Return the table of one measure, with the best of each row in bold, and `notes` above."""
    if measure not in _MEANINGS:
        raise unknown("measure", measure, _MEANINGS)
    if measure == "missed" and measure not in summary:
        raise InputError("no benchmark has a front; give load_table several objectives")
    if measure not in summary:
        raise InputError("no benchmark has a regret; give FunctionBenchmark the optimum")
    methods = list(ranks.index)
    body = [_benchmark_row(summary, experiment, methods, measure) for experiment in experiments]
    if len(experiments) > 1:
        averages = [f"{rank:.2f}" for rank in ranks.mean(axis=1)]
        body += [r"\midrule", _row(["Average place", *averages])]
    comments = [_MEANINGS[measure], *notes]
    lines = [
        *("% " + " ".join(comment.split()) for comment in comments),
        rf"\begin{{tabular}}{{l{'r' * len(methods)}}}",
        r"\toprule",
        _row(["Benchmark", *map(_escaped, methods)]),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _benchmark_row(
    summary: pd.DataFrame, experiment: Experiment, methods: list[str], measure: str
) -> str:
    own = summary[summary["benchmark"] == experiment.name].set_index("method").loc[methods]
    higher_is_better = measure == "value" and experiment.source.direction == "maximize"
    best = own[measure].max() if higher_is_better else own[measure].min()
    texts = [
        rf"\textbf{{{text}}}" if number == best else text
        for number, text in zip(own[measure], _numbers(own, measure), strict=True)
    ]
    name = _escaped(experiment.name)
    if experiment.source.builtin:
        name += " (simulated)"
    return _row([name, *texts])


def _numbers(summary: pd.DataFrame, measure: str) -> list[str]:
    if measure != "value":
        spelling = {"rank": ".1f", "regret": ".3g", "missed": ".2f"}[measure]
        numbers = summary[measure] * (100 if measure == "missed" else 1)
        return ["--" if pd.isna(number) else format(number, spelling) for number in numbers]
    texts = rounded_alike(list(map(Estimate, summary["value"], summary["value_margin"])))
    return [text.replace("-", "$-$").replace("±", r"$\pm$") or "--" for text in texts]


def _row(texts: list[str]) -> str:
    # After the line break before it, LaTeX would take a leading bracket or star as an option.
    guard = "{}" if texts[0].startswith(("[", "*")) else ""
    return guard + " & ".join(texts) + r" \\"


def _escaped(text: str) -> str:
    return "".join(LATEX_ESCAPE_RULES.get(letter, letter) for letter in " ".join(text.split()))
