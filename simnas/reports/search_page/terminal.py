"""A search's trials as lines for a terminal."""

from collections.abc import Sequence

from tabulate import tabulate

from simnas.reports.search_page.hypervolume import hypervolume_of
from simnas.reports.search_page.words import (
    findings,
    from_the_best,
    headline,
    overview,
    reference_point,
    shown_frame,
    spelled,
)
from simnas.search.views.snapshot import Snapshot
from simnas.support.errors import inert

_WIDEST_COLUMN = 60


def summary(snapshot: Snapshot, top: int) -> str:
    """Return the counts of trials, a table of the best and then the latest, and the best cell."""
    if not snapshot.trials:
        return headline(snapshot)
    order = from_the_best(snapshot, reversed(snapshot.trials))
    lines = [*map(inert, overview(snapshot)), ""]
    if top:
        lines += [trial_table(snapshot, order[:top])]
        lines += [f"… and {len(order) - top:,} more", ""] if len(order) > top else [""]
    if hypervolume := hypervolume_of(snapshot):
        share, point = hypervolume.shares[-1], inert(reference_point(hypervolume))
        lines += [f"Hypervolume: {share:.1%} of the box from the best values to {point}."]
    lines += map(inert, [*findings(snapshot), headline(snapshot)])
    leading = snapshot.ranking or snapshot.over_a_limit
    return "\n".join(lines + [inert(str(trial.cell)) for trial in leading[:1]])


def trial_table(snapshot: Snapshot, places: Sequence[int]) -> str:
    """Return a table of the trials at those places."""
    frame = shown_frame(snapshot).iloc[list(places)].dropna(axis="columns", how="all")
    columns = [[_cut(spelled(value)) for value in frame[name].tolist()] for name in frame]
    return tabulate(zip(*columns, strict=True), list(map(_cut, frame)), disable_numparse=True)


def _cut(text: str) -> str:
    text = inert(text)
    return text if len(text) <= _WIDEST_COLUMN else f"{text[: _WIDEST_COLUMN - 1]}…"
