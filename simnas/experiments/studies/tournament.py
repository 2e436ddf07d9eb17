"""What `compare` shows of any methods on any benchmarks."""

from collections.abc import Sequence

from simnas.experiments.plan import Arm, Comparison, Exhibit, Experiment

NAME = "compare"
_MISSED = "Hypervolume missed"


def tournament_exhibits(experiments: Sequence[Experiment], arms: Sequence[Arm]) -> list[Exhibit]:
    """Return every chart that those benchmarks have the numbers for."""

    def exhibit(name: str, title: str, chart: str, shown: Sequence[Experiment]) -> Exhibit:
        comparisons = tuple(Comparison(experiment.name, tuple(arms)) for experiment in shown)
        return Exhibit(name, title, comparisons, chart, ("standings",))

    fronts = [experiment for experiment in experiments if experiment.true_front]
    timed_fronts = [experiment for experiment in fronts if experiment.source.has_seconds]
    single = [experiment for experiment in experiments if not experiment.true_front]
    ranked = [experiment for experiment in single if experiment.cells]
    solved = [experiment for experiment in experiments if experiment.source.optimum is not None]
    timed = [experiment for experiment in single if experiment.source.has_seconds]
    both = [experiment for experiment in ranked if experiment in timed]
    several = experiments if len(experiments) > 1 and len(arms) > 1 else []
    axis = "steps" if experiments[0].budget.steps else "queries"
    exhibits = [
        exhibit("critical-difference", "Average places", "critical difference", several),
        exhibit("places", "Average place over the budget", "places", several),
        exhibit("front", "Fronts found, and the true front", "front", fronts),
        exhibit("missed", f"{_MISSED}, by {axis}", f"missed by {axis}", fronts),
        exhibit(
            "missed-seconds", f"{_MISSED}, by training time", "missed by seconds", timed_fronts
        ),
        exhibit("rank", f"Rank of the best cell, by {axis}", f"rank by {axis}", ranked),
        exhibit("regret", "Regret of the best cell, by queries", "regret by queries", solved),
        exhibit("value", f"Best value, by {axis}", f"value by {axis}", single),
        exhibit("rank-seconds", "Rank of the best cell, by training time", "rank by seconds", both),
        exhibit("value-seconds", "Best value, by training time", "value by seconds", timed),
    ]
    return [item for item in exhibits if item.comparisons]
