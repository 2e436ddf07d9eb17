"""What `compare` shows of any methods on any benchmarks."""

from collections.abc import Sequence

from simnas.experiments.plan import Arm, Comparison, Experiment, FigureSpec

_MISSED = "Hypervolume missed"


def comparison_figures(experiments: Sequence[Experiment], arms: Sequence[Arm]) -> list[FigureSpec]:
    """Return every chart that those benchmarks have the numbers for."""

    def figure(name: str, title: str, chart: str, shown: Sequence[Experiment]) -> FigureSpec:
        comparisons = tuple(Comparison(experiment.name, tuple(arms)) for experiment in shown)
        return FigureSpec(name, title, comparisons, chart, ("standings",))

    fronts = [experiment for experiment in experiments if experiment.true_front]
    timed_fronts = [experiment for experiment in fronts if experiment.source.has_seconds]
    single = [experiment for experiment in experiments if not experiment.true_front]
    ranked = [experiment for experiment in single if experiment.cells]
    solved = [experiment for experiment in experiments if experiment.source.optimum is not None]
    timed = [experiment for experiment in single if experiment.source.has_seconds]
    both = [experiment for experiment in ranked if experiment in timed]
    several = experiments if len(experiments) > 1 and len(arms) > 1 else []
    axis = "steps" if experiments[0].budget.steps else "queries"
    figures = [
        figure("critical-difference", "Average places", "critical difference", several),
        figure("places", "Average place over the budget", "places", several),
        figure("front", "Fronts found, and the true front", "front", fronts),
        figure("missed", f"{_MISSED}, by {axis}", f"missed by {axis}", fronts),
        figure("missed-seconds", f"{_MISSED}, by training time", "missed by seconds", timed_fronts),
        figure("rank", f"Rank of the best cell, by {axis}", f"rank by {axis}", ranked),
        figure("regret", "Regret of the best cell, by queries", "regret by queries", solved),
        figure("value", f"Best value, by {axis}", f"value by {axis}", single),
        figure("rank-seconds", "Rank of the best cell, by training time", "rank by seconds", both),
        figure("value-seconds", "Best value, by training time", "value by seconds", timed),
    ]
    return [item for item in figures if item.comparisons]
