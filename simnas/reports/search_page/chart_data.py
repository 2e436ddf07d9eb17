"""What the scripts of a page get. It holds text and numbers alone, and no markup."""

from collections.abc import Iterable, Sequence
from math import isfinite
from typing import Any

import numpy as np

from simnas.reports.search_page.analyses import Analyses
from simnas.reports.search_page.columns import columns_of, rounded, value_axis
from simnas.reports.search_page.hypervolume import Hypervolume
from simnas.reports.search_page.words import from_the_best, key_of
from simnas.search.state.trial import Trial
from simnas.search.views.snapshot import Snapshot

# These keep the file small enough to send on. The journal has everything in full.
_MOST_REPORTS, _FEWEST_OF_A_CURVE = 150_000, 10
_MOST_CHARACTERS = 500_000


def chart_data(
    snapshot: Snapshot, analyses: Analyses, hypervolume: Hypervolume | None
) -> dict[str, Any]:
    """Return lists with an item for each trial, and lists of trials by their places in those."""
    trials, order = snapshot.trials, from_the_best(snapshot, snapshot.trials)
    places = {key_of(trial): place for place, trial in enumerate(trials)}
    shares = analyses.shares_of(snapshot.objective)
    parameters = sorted(snapshot.parameters, key=lambda name: -shares.get(name, 0))
    folder = next((trial.search_folder for trial in trials if trial.folder), None)
    return {
        "columns": columns_of(snapshot, parameters),
        "keys": list(places),
        "order": order,
        "best": trials.index(snapshot.ranking[0]) if snapshot.ranking else None,
        **_curves(snapshot),
        "attempts": [_attempts(trial) for trial in trials],
        "seeds": [None if trial.number is None else trial.seed for trial in trials],
        "folder": folder and str(folder),
        "cells": _first_texts((place, str(trials[place].cell)) for place in order),
        "tracebacks": _first_texts(
            (place, trials[place].traceback) for place in reversed(range(len(trials)))
        ),
        "confirmed": [
            [places[key], *rounded([each.mean, each.low, each.high]), each.repeats]
            for each in snapshot.confirmations
            if (key := key_of(each.trial)) in places
        ],
        "hypervolume": hypervolume and rounded(hypervolume.shares.tolist(), 4),
        "network": analyses.network,
    }


def _curves(snapshot: Snapshot) -> dict[str, Any]:
    """Return each trial's steps and values. In a large search, long curves are thinned evenly."""
    count = sum(bool(trial.observations) for trial in snapshot.trials)
    most = max(_MOST_REPORTS // max(count, 1), _FEWEST_OF_A_CURVE)
    curves, values = [], []
    for trial in snapshot.trials:
        stride = max(-(-len(trial.observations) // most), 1)
        kept = [each for each in trial.observations[::-stride][::-1] if isfinite(each.value)]
        values += (own := rounded([each.value for each in kept], 5))
        curves.append([[each.step for each in kept], own] if kept else None)
    axis = value_axis(np.clip(np.array(values, np.float64), -1e150, 1e150), snapshot.direction)
    return {"curves": curves, "curveAxis": axis}


def _attempts(trial: Trial) -> list[Sequence[Any]]:
    return [
        [each.worker, *(time and round(time, 3) for time in (each.started, each.ended))]
        for each in trial.attempts
    ]


def _first_texts(texts: Iterable[tuple[int, str | None]]) -> dict[int, str]:
    """Return the texts by their places, until they are too long together."""
    kept, room = {}, _MOST_CHARACTERS
    for place, text in texts:
        if (room := room - len(text or "")) < 0:
            break
        if text:
            kept[place] = text
    return kept
