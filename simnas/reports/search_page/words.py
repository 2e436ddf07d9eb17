"""What the terminal and the page say of a search. This draws nothing, so it is quick to import."""

from collections import Counter
from typing import Any

import pandas as pd

from simnas.search.frame import trial_frame
from simnas.search.snapshot import Snapshot
from simnas.search.trials import Trial

_STATES = ("complete", "stopped", "failed", "pending")


def headline(snapshot: Snapshot) -> str:
    """Return a sentence on the best trial."""
    if not snapshot.ranking:
        return "No trial is complete yet." if snapshot.trials else "The search has no trials yet."
    best = snapshot.ranking[0]
    extreme = "lowest" if snapshot.direction == "minimize" else "highest"
    return f"The {extreme} {snapshot.objective} is {spelled(best.value)}, from {trial_name(best)}."


def trial_name(trial: Trial) -> str:
    return "earlier work" if trial.number is None else f"trial {trial.number}"


def state_counts(snapshot: Snapshot) -> dict[str, int]:
    """Return how many trials are in each state that occurs."""
    counts = Counter(trial.state for trial in snapshot.trials)
    return {state: counts[state] for state in _STATES if counts[state]}


def shown_frame(snapshot: Snapshot) -> pd.DataFrame:
    """Return the table of trials for people: without clock times, blank columns or repeats."""
    frame = trial_frame(snapshot.trials, snapshot.identity).drop(columns=["started", "ended"])
    frame["last_report"] = frame["last_report"].where(frame["state"] != "complete")
    name = snapshot.objective
    if name != "value" and (name not in frame or frame[name].equals(frame["value"])):
        frame = frame.drop(columns=name, errors="ignore").rename(columns={"value": name})
    return frame.dropna(axis="columns", how="all")


def spelled(value: Any) -> str:
    """Return a value as a table shows it. A missing one is blank."""
    if value is None or value is pd.NA or value != value:
        return ""
    return f"{value:.5g}" if isinstance(value, float) else str(value)
