"""What charts and tables are made of, before they are drawn or written."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from simnas.support.arrays import Floats


class Curve(NamedTuple):
    """A line with an interval at each point. Where there is none, `low` and `high` are NaN."""

    x: Floats
    y: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Series:
    label: str
    curve: Curve
    colour: str
    """A key of the palette, such as an algorithm's name, which looks alike in every figure."""
    style: str | None = None
    """A key of the palette's styles, in the place of the colour's own dashes."""
    half_ended: float | None = None
    """The x by which half of the runs have ended, if the curve carries their last values on."""
    shares: Floats | None = None
    """The share of the runs behind each point, if some runs have no value there."""


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    source: str
    zoom: bool = False
    """Whether to cut off the steep start, so that the differences at the end can be seen."""
    falls: bool = False
    """Whether its curves start high and fall, as a loss does."""
    log_y: bool = False
    least: float = 1.0
    """On a logarithmic axis, the value that no curve can fall below, such as rank 1."""
    scatter: bool = False
    """Whether it sets two metrics against each other, and follows no budget."""
    log_x: bool = False


@dataclass(frozen=True)
class RankDiagram:
    ranks: dict[str, float]
    """Each method's average rank over the benchmarks, from the best."""
    critical_difference: float
    """Average ranks that are nearer than this are not shown to differ."""


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    panels: list[Panel]
    source: str
    """The note on where the scores came from, which is drawn on the figure itself."""
    notes: list[str] = field(default_factory=list)
    """What the caption says after the title."""
    diagram: RankDiagram | None = None
    """What is drawn in the place of panels, if anything."""

    @property
    def caption(self) -> str:
        """The title and the notes, which stand beside the figure and are not drawn in it."""
        number = f"Figure {self.name}. " if self.name.isdigit() else ""
        # A lone panel needs no label to tell it from others, so the caption has its title.
        has_subtitle = len(self.panels) == 1 and self.panels[0].title
        subtitle = [f"{self.panels[0].title}."] if has_subtitle else []
        return " ".join([f"{number}{self.title}.", *subtitle, *self.notes])


@dataclass(frozen=True)
class Table:
    """A table for people to read, so every value is text."""

    name: str | None
    """The CSV file that it shares with others of that name, if it is written to one."""
    title: str
    columns: list[str]
    rows: list[list[str]]
    source: str
    note: str = ""

    @classmethod
    def of_records(
        cls, name: str | None, title: str, rows: list[dict[str, str]], source: str, note: str = ""
    ) -> "Table":
        """Make a table of rows that each map the same columns to their texts."""
        return cls(name, title, list(rows[0]), [list(row.values()) for row in rows], source, note)


def plain_line(x: Floats, y: Floats) -> Curve:
    """Return a curve without intervals."""
    no_interval = np.full(len(x), np.nan)
    return Curve(x, y, no_interval, no_interval)
