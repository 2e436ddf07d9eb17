"""What to do next, where a search's trials leave little doubt about it."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom

from simnas.reports.search_page.words import spelled
from simnas.search.views.snapshot import Snapshot
from simnas.spaces.parameters.choice import Choice
from simnas.spaces.parameters.ranges import Int, Range
from simnas.support.arrays import Flags

_FEWEST_RESULTS, _BEST_TRIALS, _CROWD = 15, 5, 4
_END_OF_A_RANGE = 0.1
# A search leaves idle parameters at an end too, so only those that matter count.
_LEAST_IMPORTANCE = 0.05
_FEWEST_FAILURES, _SIGNIFICANCE = 3, 0.01


class Advice(NamedTuple):
    text: str
    trials: list[int]
    """The places of the trials that show it."""


def advice(snapshot: Snapshot, importances: Mapping[str, float]) -> list[Advice]:
    important = [name for name, share in importances.items() if share >= _LEAST_IMPORTANCE]
    crowded = (_crowded_end(snapshot, name) for name in important if name in snapshot.parameters)
    return list(filter(None, [_shared_by_failures(snapshot), *crowded]))


def _crowded_end(snapshot: Snapshot, name: str) -> Advice | None:
    numbers, ends = snapshot.numbers(name), _movable_ends(snapshot, name)
    if numbers is None or ends is None or len(snapshot.ranking) < _FEWEST_RESULTS:
        return None
    places = np.flatnonzero(snapshot.flags(snapshot.ranking[:_BEST_TRIALS]))
    scaled = np.log if snapshot.is_logarithmic(name) else np.asarray
    (low, high), movable = ends
    shares = (scaled(numbers[places]) - scaled(low)) / (scaled(high) - scaled(low))
    for side, end, gaps in (("lower", low, shares), ("upper", high, 1 - shares)):
        if side in movable and (crowd := places[gaps <= _END_OF_A_RANGE]).size >= _CROWD:
            return Advice(
                f"{len(crowd)} of the best {_BEST_TRIALS} trials have {name} at or near its {side} "
                f"end, {spelled(end)}. If it can go further, widen its range and resume.",
                crowd.tolist(),
            )
    return None


def _movable_ends(snapshot: Snapshot, name: str) -> tuple[tuple[float, float], set[str]] | None:
    """Return a parameter's ends, and the sides that are no natural bound, as 0 is for a share."""
    scalar, tried = snapshot.scalars.get(name), snapshot.parameters[name].dropna()
    if isinstance(scalar, Range):
        low, high, is_log = scalar.low, scalar.high, scalar.log
    elif isinstance(scalar, Choice) and scalar.numbers is not None and scalar.count > 2:
        low, high, is_log = min(scalar.options), max(scalar.options), False
    else:
        return None
    # The journal knows the space with which it began, which may have been widened since.
    if low == high or not np.isfinite([low, high]).all() or not tried.between(low, high).all():
        return None
    is_count = isinstance(scalar, Int) or type(low) is int
    is_movable = {"lower": low != 0 and not (is_count and low == 1), "upper": high != 1 or is_log}
    return (low, high), {side for side in is_movable if is_movable[side]}


def _shared_by_failures(snapshot: Snapshot) -> Advice | None:
    """Find the rarest trait of all failures. Fisher's exact test must rule out a coincidence."""
    states = np.array([trial.state for trial in snapshot.trials], str)
    has_failed, has_ended = states == "failed", states != "pending"
    if has_failed.sum() < _FEWEST_FAILURES:
        return None
    traits = {text: flags & has_ended for text, flags in _traits(snapshot, has_failed)}
    if not traits:
        return None
    text = min(traits, key=lambda each: traits[each].sum())
    failures, sharing = has_failed.sum(), traits[text].sum()
    chance = hypergeom.sf(failures - 1, has_ended.sum(), sharing, failures)
    # A threshold is picked after the fact, which makes a coincidence that many times likelier.
    if chance * failures * len(snapshot.parameters) > _SIGNIFICANCE:
        return None
    worked = f"Only {sharing - failures:,}" if sharing < 2 * failures else f"{sharing - failures:,}"
    others = f"{worked} with that did not fail" if sharing > failures else "No other trial has that"
    return Advice(
        f"All {failures:,} failures have {text}. {others}. Mend their error, or take that out of "
        "the space.",
        np.flatnonzero(has_failed).tolist(),
    )


def _traits(snapshot: Snapshot, has_failed: Flags) -> Iterator[tuple[str, Flags]]:
    """Yield what all failures have in common, in words, and which trials have that."""
    for name, column in snapshot.parameters.items():
        of_failures = column[has_failed]
        if of_failures.isna().any():
            continue
        if of_failures.nunique() == 1:
            value = of_failures.tolist()[0]
            yield f"{name} = {spelled(value)}", (column == value).to_numpy(bool, na_value=False)
        elif (numbers := snapshot.numbers(name)) is not None:
            least, most = min(of_failures.tolist()), max(of_failures.tolist())
            yield f"{name} ≥ {spelled(least)}", numbers >= least
            yield f"{name} ≤ {spelled(most)}", numbers <= most
