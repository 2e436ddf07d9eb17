"""What the studies' figures show."""

from collections.abc import Sequence

import numpy as np

from simnas.experiments.studies.few_shot import PUBLISHED, SIZES, FewShotStudy
from simnas.experiments.studies.poster import TITLES, panels
from simnas.reports.labels import accuracy_panel, best_first, heading, provenance, title_of
from simnas.reports.outcomes import Outcome, estimate
from simnas.reports.parts import Chart, Curve, Panel, Series, plain_line


def few_shot_chart(outcomes: Sequence[Outcome]) -> Chart:
    panels, notes, sizes = [], [], np.array(SIZES, float)
    for outcome in outcomes:
        study, series = outcome.store.study(outcome.experiment, "few-shot", FewShotStudy), []
        for kind, draws in study.kendalls.items():
            mean, margin = np.array([estimate(column) for column in np.transpose(draws)]).T
            series.append(
                Series(
                    kind.upper(), Curve(sizes, mean, mean - margin, mean + margin), kind, "points"
                )
            )
        for name, taus in PUBLISHED.items() if outcome.experiment.space == "101" else ():
            series.append(
                Series(f"{name} (published)", plain_line(sizes, np.array(taus)), name, "points")
            )
        source, y_label = (
            str(outcome.experiment.source),
            f"Kendall's τ against mean {outcome.measure_name}",
        )
        panels.append(Panel(heading(outcome), "Training cells", y_label, series, source))
        notes.append(
            f"Source: {source}. {len(study.seeds)} seeds; bands are 95% confidence intervals."
        )
    return Chart("few-shot", "Few-shot prediction", panels, notes, shared_legend=len(panels) == 1)


def cate_chart(figure: str, outcomes: Sequence[Outcome]) -> Chart:
    shown = [item for item in outcomes if panels(figure, item.experiment.space)]
    drawn = [
        accuracy_panel(
            outcome,
            best_first(outcome, arms),
            "\n".join(filter(None, [heading(outcome) * (len(shown) > 1), title])),
        )
        for outcome in shown
        for title, arms in panels(figure, outcome.experiment.space).items()
    ]
    notes = [*map(provenance, shown), "Bands are 95% confidence intervals of the mean."]
    title = TITLES[figure] + f": {title_of(shown[0])}" * (len(shown) == 1)
    return Chart(figure, title, drawn, notes)
