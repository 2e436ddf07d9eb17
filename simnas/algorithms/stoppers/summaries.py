"""A learning curve in a few numbers, at each of the points at which the default stopper looks."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from simnas.support.arrays import Floats

LOOKS = (0.04, 0.06, 0.08, 0.11, 0.14, 0.18, 0.24, 0.31, 0.4, 0.52, 0.67, 0.84, 1.0)
"""The shares of a training. They grow geometrically, so that noise has few chances to mislead."""
HALFWAY = LOOKS.index(0.52)
_RECENT = 0.75  # The reports from this share of those so far are the recent ones.
HUGE = 1e150
"""Merits are cut off here, so that their sums and differences stay finite."""
_MOST_RATIO = 0.99
_ROUNDING = 1e-9


class Summary(NamedTuple):
    """A curve up to one look. All but the last two are merits, or differences of merits."""

    level: float
    """The mean of the recent reports."""
    high: float
    """The best of those."""
    last: float
    pace: float
    """How far the level has risen since half as many reports."""
    recent_pace: float
    noise: float
    """How far the later half of the reports lie below the best before them, on average."""
    peak: float
    """The best level at any look so far."""
    leap: float
    """The most by which a rise between two looks exceeded the change before it.

    It is 0 for a curve that levels off, and large after a drop of the learning rate.
    """
    reach: float
    """The merit with which it would end, if it went on levelling off as it has."""
    reports: int
    share: float
    """How much of its training lies behind it."""


def look_at(step: int, length: float) -> int:
    """Return the number of the last look that a training has reached, or -1 before the first."""
    return bisect_right(LOOKS, step / length + _ROUNDING) - 1


def summaries(curve: Mapping[int, float], length: float) -> list[Summary]:
    """Return a summary for each look that the curve has reached, and at least one.

    Each is taken at the first report from that look on.
    """
    steps = [step for step in curve if step] or [0]  # Step 0 comes before any training.
    merits = np.fromiter(map(curve.__getitem__, steps), float).clip(-HUGE, HUGE)
    found: list[Summary] = []
    for share in LOOKS[: max(look_at(steps[-1], length), 0) + 1]:
        reports = min(bisect_left(steps, (share - _ROUNDING) * length) + 1, len(steps))
        is_new = not found or reports != found[-1].reports
        found.append(
            _summary(merits[:reports], steps[reports - 1] / length, found) if is_new else found[-1]
        )
    return found


def _summary(merits: Floats, share: float, earlier: list[Summary]) -> Summary:
    count = len(merits)
    recent = int(_RECENT * count)
    level, later_half = _level(merits), merits[max(count // 2 - 1, 0) :]
    peak, leap = level, 0.0
    if earlier:
        peak = max(level, earlier[-1].peak)
    if len(earlier) >= 2:
        before, last = earlier[-2].level, earlier[-1].level
        change = abs(last - before) if before != last else abs(earlier[-1].recent_pace)
        leap = max(earlier[-1].leap, level - last - change) if count > 2 else 0.0
    return Summary(
        level,
        high=float(merits[recent:].max()),
        last=float(merits[-1]),
        pace=level - _level(merits[: max(count // 2, 1)]),
        recent_pace=level - _level(merits[: max(recent, 1)]),
        noise=float((np.maximum.accumulate(later_half) - later_half).sum()) / len(later_half),
        peak=peak,
        leap=leap,
        reach=level + _gain_to_come(merits, share),
        reports=count,
        share=share,
    )


def _gain_to_come(merits: Floats, share: float) -> float:
    """Extrapolate the rises between a curve's thirds as a geometric series (Aitken's method)."""
    if not (third := len(merits) // 3):
        return 0.0
    first, second, last = merits[-3 * third :].reshape(3, third).mean(axis=1).tolist()
    if not first < second < last:
        return 0.0
    ratio = min((last - second) / (second - first), _MOST_RATIO)
    thirds_left = len(merits) / third * max(1 / share - 1, 0) if share else 0
    return (last - second) * ratio * (1 - ratio**thirds_left) / (1 - ratio)


def _level(merits: Floats) -> float:
    recent = merits[int(_RECENT * len(merits)) :]
    return float(recent.sum()) / len(recent)
