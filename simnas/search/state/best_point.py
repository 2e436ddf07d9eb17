"""Making a curve's best point its result, for trainings that keep their best checkpoint."""

from math import isfinite

from simnas.search.results.outcome import NOT_FINITE, Outcome
from simnas.search.results.reading import SECONDS
from simnas.search.state.history import History
from simnas.search.state.trial import Trial

FINALS = ("last", "best")


def at_best_point(outcome: Outcome, trial: Trial, history: History) -> Outcome:
    """Return a training's end with the value and the metrics of its best report, if that is better.

    A curve that has diverged keeps its best point too. One that crashed or was stopped does not.
    """
    finite = [each for each in trial.observations if isfinite(each.value)]
    if not finite or (outcome.value is None and outcome.error != NOT_FINITE):
        return outcome
    best = max(finite, key=lambda each: history.sign * each.value)
    if outcome.value is not None and history.sign * outcome.value >= history.sign * best.value:
        return outcome
    metrics = dict(outcome.metrics or {})
    for each in trial.observations[: trial.observations.index(best) + 1]:
        metrics |= each.metrics
    name = history.objective_name
    if name in metrics:  # The best report may have been a bare number.
        metrics[name] = best.value
    numbers = trial.metrics | metrics | {name: best.value, SECONDS: outcome.seconds}
    if history.criteria.lacking(numbers):
        return outcome
    return Outcome(best.value, outcome.seconds, None, metrics=metrics)
