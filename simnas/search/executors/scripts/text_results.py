"""Puts the numbers in one run's free text together, as a result and a learning curve."""

from collections.abc import Collection
from dataclasses import dataclass
from math import isclose
from typing import NamedTuple

from simnas.search.executors.scripts.expected import Expected
from simnas.search.executors.scripts.layout import Layout
from simnas.search.executors.scripts.text_lines import BAR, STDERR, STDOUT, Mention, TextLine

_ROUNDING = 0.01  # Two prints of one number may differ by this share.


class Sighting(NamedTuple):
    mention: Mention
    line: str


@dataclass
class Point:
    """The last values that were printed during a step."""

    step: int
    values: dict[str, float | None]
    seconds: float
    is_revised: bool = False


class TextResults:
    """The metrics in one run's text. Doubts are kept for later, since JSON may yet settle them."""

    def __init__(self, expected: Expected) -> None:
        self._expected, self._curved = expected, expected.objectives[0]
        self._latest: dict[str, dict[str, Sighting]] = {}  # These are by name, and then by source.
        self._doubts: dict[str, tuple[str, list[str]]] = {}  # A name has a cause and its lines.
        self._counts: dict[str, dict[str, float]] = {}  # These are by counter, and then by stream.
        self._curves: dict[tuple[str, str], list[Point]] = {}

    @property
    def names(self) -> list[str]:
        return list(self._latest)

    def take(self, line: TextLine, seconds: float) -> None:
        for counter, count in line.counts.items():
            self._counts.setdefault(counter, {})[line.stream] = count
        for mention in line.mentions:
            self._note_doubt(mention, line)
            self._latest.setdefault(mention.name, {})[mention.source] = Sighting(mention, line.text)
        for source in {each.source for each in line.mentions if each.name == self._curved}:
            for counter in self._counts:
                self._add_point(source, counter, line.stream, seconds)

    def doubt_about(self, name: str) -> tuple[str, list[str]] | None:
        """Return why a name's number could be misread, with the lines that show it."""
        return self._doubts.get(name)

    def last(self, name: str) -> Sighting:
        """Return a name's last number. A bar's counts only if no plain line has that name."""
        by_source = self._latest[name]
        return next(by_source[each] for each in (STDOUT, STDERR, BAR) if each in by_source)

    def compare_streams(self) -> None:
        """Doubt a name that ends differently on the two streams, whose order cannot be known."""
        for name, by_source in self._latest.items():
            both = [by_source[stream] for stream in (STDOUT, STDERR) if stream in by_source]
            if both and not _agree(both[0].mention.value, both[-1].mention.value):
                cause = "standard output and standard error end on different numbers"
                self._doubts.setdefault(name, (cause, [each.line for each in both]))

    def points(self, layout: Layout) -> list[Point]:
        return self._curves.get(layout.curve, []) if layout.curve else []

    def is_past(self, point: Point, layout: Layout) -> bool:
        """Say whether a later step than that point's has begun."""
        counts = self._counts[layout.curve[1]].values() if layout.curve else ()
        return any(count > point.step for count in counts)

    def layout(self, names: Collection[str]) -> Layout:
        """Return where a whole training has printed those metrics."""
        if self._curved not in names:
            return Layout(tuple(names))
        # A bar's curve may be that of another quantity than the result, such as a batch's loss.
        result, by_source = self.last(self._curved).mention.value, self._latest[self._curved]
        curves = [key for key in self._curves if _agree(by_source[key[0]].mention.value, result)]
        if not curves:
            return Layout(tuple(names))
        curve = min(curves, key=self._unfitness)
        revises_points = any(point.is_revised for point in self._curves[curve][:-1])
        return Layout(tuple(names), curve, revises_points)

    def _unfitness(self, curve: tuple[str, str]) -> tuple[bool, int, bool]:
        """Prefer a real curve, then the counter that ends nearest to `steps`, then plain lines."""
        points = self._curves[curve]
        distance = abs(points[-1].step - self._expected.steps) if self._expected.steps else 0
        return len(points) == 1, distance, curve[0] == BAR

    def _add_point(self, source: str, counter: str, stream: str, seconds: float) -> None:
        counts = self._counts[counter]
        count = counts[stream] if stream in counts else next(iter(counts.values()))
        if count < 0 or not count.is_integer():  # Loggers also print fractions of an epoch.
            return
        values = {
            name: (by_source.get(source) or self.last(name)).mention.value
            for name, by_source in self._latest.items()
        }
        points = self._curves.setdefault((source, counter), [])
        if not points or count > points[-1].step:
            points.append(Point(int(count), values, seconds))
        elif count == points[-1].step:  # An earlier step is only recalled, as the best one is.
            points[-1] = Point(int(count), values, seconds, is_revised=True)

    def _note_doubt(self, mention: Mention, line: TextLine) -> None:
        earlier = self._latest.get(mention.name, {}).get(mention.source)
        rivals = [each for each in line.mentions if each.name == mention.name]
        if mention.doubt:
            doubt = mention.doubt, [line.text]
        elif len({each.value for each in rivals if each.source == mention.source}) > 1:
            doubt = "the line has that name with different numbers", [line.text]
        elif earlier and earlier.mention.label != mention.label:
            doubt = "these lines seem to measure different things", [earlier.line, line.text]
        elif earlier and earlier.mention.is_percent != mention.is_percent:
            doubt = "only one of these is a percentage", [earlier.line, line.text]
        else:
            return
        self._doubts.setdefault(mention.name, doubt)


def _agree(one: float | None, other: float | None) -> bool:
    if one is None or other is None:
        return one is other
    return isclose(one, other, rel_tol=_ROUNDING)
