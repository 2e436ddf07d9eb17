"""A search's trials as lines for a terminal."""

from collections.abc import Sequence

from tabulate import tabulate

from simnas.reports.search_page.words import shown_frame, spelled
from simnas.search.snapshot import Snapshot

_WIDEST_COLUMN = 60


def trial_table(snapshot: Snapshot, places: Sequence[int]) -> str:
    """Return a table of the trials at those places."""
    frame = shown_frame(snapshot).iloc[list(places)].dropna(axis="columns", how="all")
    columns = [[_cut(spelled(value)) for value in frame[name].tolist()] for name in frame]
    return tabulate(zip(*columns, strict=True), list(map(_cut, frame)), disable_numparse=True)


def inert(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _cut(text: str) -> str:
    text = inert(text)
    return text if len(text) <= _WIDEST_COLUMN else f"{text[: _WIDEST_COLUMN - 1]}…"
