"""What the terminal and the page say of a search. This draws nothing, so it is quick to import."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import pandas as pd

from simnas.algorithms.criteria import Criteria
from simnas.reports.search_page.hypervolume import Hypervolume
from simnas.search.state.confirmation import Confirmation
from simnas.search.state.trial import Trial
from simnas.search.views.frame import trial_frame
from simnas.search.views.snapshot import Snapshot
from simnas.support.sources import digest_of

_STATES = ("complete", "stopped", "failed", "pending")


def headline(snapshot: Snapshot) -> str:
    """Return the sentences on the best trial, or else on the one nearest to the limits."""
    if snapshot.ranking:
        best = snapshot.ranking[0]
        extreme = "lowest" if snapshot.direction == "minimize" else "highest"
        among = " within the limits" if snapshot.limits else ""
        value = f"{snapshot.objective}{among} is {spelled(best.value)}"
        return f"The {extreme} {value}, from {trial_name(best)}."
    if snapshot.over_a_limit:
        nearest = snapshot.over_a_limit[0]
        return (
            f"No trial is within the limits yet. The nearest is {trial_name(nearest)}, with "
            f"{breaches(snapshot, nearest)}."
        )
    return "No trial is complete yet." if snapshot.trials else "The search has no trials yet."


def aims(snapshot: Snapshot) -> list[str]:
    """Return a sentence on several objectives and one on limits, where the search has them."""
    sentences = []
    if len(snapshot.objectives) > 1:
        listed = ", ".join(f"{way} {name}" for name, way in snapshot.objectives.items())
        sentences.append(f"Objectives: {listed}. Trials on the front: {len(snapshot.front):,}.")
    if snapshot.limits:
        listed = ", ".join(
            f"{name} {relation} {bound:.12g}"
            for name, limit in snapshot.limits.items()
            for relation, bound in zip((">=", "<="), limit, strict=True)
            if bound is not None
        )
        within, complete = len(snapshot.ranking), state_counts(snapshot).get("complete", 0)
        sentences.append(
            f"Limits: {listed}. Complete trials within them: {within:,} of {complete:,}."
        )
    return sentences


def breaches(snapshot: Snapshot, trial: Trial) -> str:
    """Say which limits a trial breaks, as in `params 3100000 > 2000000`."""
    metrics, found = snapshot.metrics_of(trial), []
    for name, (least, most) in snapshot.limits.items():
        value = metrics.get(name)
        if not isinstance(value, int | float) or value != value:
            found.append(f"no {name}")
        elif least is not None and value < least:
            found.append(f"{name} {value:.7g} < {least:.12g}")
        elif most is not None and value > most:
            found.append(f"{name} {value:.7g} > {most:.12g}")
    return " and ".join(found)


def reference_point(hypervolume: Hypervolume) -> str:
    return ", ".join(f"{name} = {spelled(value)}" for name, value in hypervolume.reference.items())


def trial_name(trial: Trial) -> str:
    return "earlier work" if trial.number is None else f"trial {trial.number}"


def key_of(trial: Trial) -> str:
    """Return what tells a trial from the others on a page, also once more have come in."""
    if trial.number is None:
        return f"earlier {digest_of([ascii(str(trial.cell)).encode()])}"
    return str(trial.number)


def trial_line(trial: Trial, criteria: Criteria, best: Trial | None) -> str:
    """Return how a trial has ended, in one line for a log."""
    numbers = trial.numbers(criteria.names[0])
    parts = [f"{name} {text}" for name in criteria.names if (text := spelled(numbers.get(name)))]
    if trial.state == "stopped":
        parts.insert(0, f"stopped at step {trial.step}")
    how = "failed" if trial.error else ", ".join(parts)
    if not trial.error and criteria.breaks_a_limit(numbers):
        how += " (over a limit)"
    repeat = f", repeat {trial.repeat}" if trial.repeat else ""
    so_far = f"; best {spelled(best.value)}" if best and not trial.repeat else ""
    seconds = f"{trial.seconds or 0:,.1f} s"
    return f"Trial {trial.number}{repeat}: {how} after {seconds}{so_far}; {trial.cell}"


def state_counts(snapshot: Snapshot) -> dict[str, int]:
    """Return how many trials are in each state that occurs."""
    counts = Counter(trial.state for trial in snapshot.trials)
    return {state: counts[state] for state in _STATES if counts[state]}


def overview(snapshot: Snapshot) -> list[str]:
    """Return the counts of trials, and then the `aims`."""
    counts = ", ".join(f"{count:,} {state}" for state, count in state_counts(snapshot).items())
    discarded = f", and {snapshot.discarded_count:,} discarded" if snapshot.discarded_count else ""
    return [f"Trials: {counts}{discarded}.", *aims(snapshot)]


def findings(snapshot: Snapshot) -> list[str]:
    """Return a sentence on the gain over the defaults, and one on each confirmed cell."""
    return [*_gain_over_defaults(snapshot), *map(_confirmed, snapshot.confirmations)]


def _gain_over_defaults(snapshot: Snapshot) -> list[str]:
    default, best = snapshot.default, next(iter(snapshot.ranking), None)
    if default is None or best is None or best.value is None or default.state == "pending":
        return []
    if default.value is None:
        return [f"The defaults gave no result, in {trial_name(default)}."]
    gave = f"The defaults gave {spelled(default.value)}, in {trial_name(default)}"
    if not snapshot.is_within_limits(default):
        return [f"{gave}, but with {breaches(snapshot, default)}."]
    if not (gain := abs(best.value - default.value)):
        return [f"{gave}, and no trial has beaten them."]
    share = f" ({gain / abs(default.value):.1%})" if default.value else ""
    return [f"{gave}. The search has gained {spelled(gain)}{share}."]


def _confirmed(each: Confirmation) -> str:
    if not each.repeats:
        return f"Repeats of {trial_name(each.trial)}: all {each.failed} failed."
    interval = f" (95%: {spelled(each.low)} to {spelled(each.high)})" if each.repeats > 1 else ""
    faults = [f"{each.failed} failed"] if each.failed else []
    faults += [] if each.within_limits else ["over a limit"]
    mean = f"a mean of {spelled(each.mean)} over {each.repeats}{interval}"
    return f"Repeats of {trial_name(each.trial)}: {', '.join([mean, *faults])}."


def shown_frame(snapshot: Snapshot) -> pd.DataFrame:
    """Return the table of trials for people: without clock times, blank columns or repeats."""
    frame = trial_frame(snapshot).drop(columns=["started", "ended"])
    frame["last_report"] = frame["last_report"].where(frame["state"] != "complete")
    # The state says in words what the columns of flags hold.
    flags = ["within_limits"] if snapshot.limits else []
    frame.loc[snapshot.flags(snapshot.over_a_limit), "state"] = "over a limit"
    if len(snapshot.objectives) > 1:
        flags.append("on_front")
        frame.loc[frame["on_front"], "state"] = "on the front"
    name = snapshot.objective
    if name != "value" and (name not in frame or _are_same(frame[name], frame["value"])):
        values = frame.pop(name) if name in frame else frame["value"]
        frame = frame.assign(value=values).rename(columns={"value": name})
    judged = [name for name in snapshot.criteria.names if name in frame]
    first = ["number", "state", *(["value"] if "value" in frame else []), *judged]
    frame = frame[list(dict.fromkeys([*first, *frame]))].drop(columns=flags)
    return frame.dropna(axis="columns", how="all")


def _are_same(one: pd.Series, other: pd.Series) -> bool:
    return one.dtype.kind in "if" and one.astype("float64").equals(other)


def from_the_best(snapshot: Snapshot, rest: Iterable[Trial]) -> list[int]:
    """Return the places of the front, of the other complete trials, and then of the `rest`."""
    places = {trial: place for place, trial in enumerate(snapshot.trials)}
    trials = [*snapshot.front, *snapshot.ranking, *snapshot.over_a_limit, *rest]
    return [places[trial] for trial in dict.fromkeys(trials)]


def spelled(value: Any) -> str:
    """Return a value as a table shows it. A missing one is blank."""
    if value is None or value is pd.NA or value != value:
        return ""
    if not isinstance(value, float):
        return str(value)
    # A size of 221620 would otherwise stand as 2.2162e+05 beside one of 73873.
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e10 else f"{value:.5g}"
