"""One choice of a table: its options, their order, and when it is inactive."""

import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from math import isclose
from typing import Any

import numpy as np

from simnas.spaces.base import NO_FEATURE, Gene
from simnas.spaces.parameters.choice import Choice
from simnas.spaces.parameters.parameter import INACTIVE, Entry
from simnas.spaces.wording import span_name
from simnas.support.arrays import Flags, Floats, Ints
from simnas.support.errors import InputError, excerpt

Option = bool | int | float | str | None
"""None is the option of a blank, which means that the choice is inactive."""

_MOST_DISCRETE = 64  # A choice with more numbers than this counts as continuous.
_THRESHOLDS = 8  # A number has a feature for the side that it is on of each of so many thresholds,
_BINS = 32  # and one for the bin that it is in.
_FEATURES_OF_A_NAME = 4  # So two names differ as much as two numbers half the range apart.
_TOLERANCE = 1e-6  # A number still finds its option after it has been a 32-bit float.
_OPTIONS_SHOWN = 12


class Axis(Choice):
    """A column as a choice. Its gene has a *part* of [0, 1] for each option, in their order.

    Numbers are spaced by rank, so it does not matter whether they were drawn on a log scale. A
    blank comes last. It has a part too, unless an earlier choice decides when this one is blank.
    """

    def __init__(
        self, name: str, options: Sequence[Option], codes: Ints, earlier: Sequence["Axis"]
    ) -> None:
        """`codes` holds the position in `options` of each cell's value, which may be the blank."""
        self.name, self.codes, self.has_blank = name, codes, options[-1] is None
        self.is_numeric = type(options[0]) in (int, float)
        filled = options[:-1] if self.has_blank else options
        # An order needs enough numbers for one to lie between others.
        self._set_options(filled, ordered=self.is_numeric and len(filled) > 2)
        self.parents = self._condition(earlier)
        self.parts = len(options) - len(self.parents)
        self.is_continuous = self.is_numeric and self.parts > _MOST_DISCRETE
        widths = np.bincount(codes)[: self.parts] if self.is_continuous else np.ones(self.parts)
        self.edges: Floats = np.append(0, np.cumsum(widths) / widths.sum())
        middles = (self.edges[:-1] + self.edges[1:]) / 2
        self.middles: Floats = np.append(middles, 0.5) if self.parents else middles
        """Where each code lies in the gene's range."""
        self._bits = self._features()
        self.feature_count, self.has_ranges = int(self._bits.max()) + 1, False

    @property
    def active(self) -> Flags:
        """Whether this choice's gene matters, for each cell."""
        return self.codes < self.parts

    def genes(self, name: str) -> list[Gene]:
        parts = None if self.is_continuous else self.parts
        return [Gene(name, parts, self.is_numeric, self.parents)]

    def positions(self, picks: Ints) -> Floats:
        first, last = self.middles[[0, self._last]]
        return np.where(picks == INACTIVE, np.nan, (self.middles[picks] - first) / (last - first))

    def feature_table(self, picks: Ints) -> Ints:
        return self._bits[picks]  # The blank comes last, so `INACTIVE` finds its features.

    def feature_names(self, name: str, entry: Entry) -> list[str]:
        """Return an option's features in words: its side of each threshold, and its bin."""
        if not self.ordered:
            return super().feature_names(name, entry)
        names = []
        for shares_bit in (self._bits == self._bits[entry[0]]).T:
            low, high = (self.options[at] for at in np.flatnonzero(shares_bit)[[0, -1]])
            names.append(span_name(name, low, high))
        return list(dict.fromkeys(names))

    def entry_of(self, spelled: Any) -> Entry:
        """Find an option as a table would spell it. A blank is `INACTIVE`."""
        found = find_option(self._pick_of, spelled)
        if found is None:
            found = self._close_number(spelled)
        if found is not None:
            return found, None
        if is_blank(spelled):
            raise InputError(f"it lacks {self.name}, which every row has")
        raise no_row_has(self.name, spelled, self.options)

    def _features(self) -> Ints:
        """Return a row of bits for each code. The nearer two numbers are, the more they share."""
        codes = self.count + self.has_blank
        if not self.ordered:
            return np.arange(codes * _FEATURES_OF_A_NAME).reshape(codes, _FEATURES_OF_A_NAME)
        bits = np.full((codes, _THRESHOLDS + 1), NO_FEATURE)
        positions, thresholds = self.positions(np.arange(self.count)), np.arange(_THRESHOLDS)
        is_above = positions[:, None] > (thresholds + 0.5) / _THRESHOLDS
        bits[: self.count, :_THRESHOLDS] = 2 * thresholds + is_above
        bins = min(self.count, _BINS)
        bits[: self.count, _THRESHOLDS] = 2 * _THRESHOLDS + np.rint(positions * (bins - 1))
        bits[self.count :, :_FEATURES_OF_A_NAME] = bits.max() + 1 + np.arange(_FEATURES_OF_A_NAME)
        return bits

    @cached_property
    def _pick_of(self) -> dict[Option, int]:
        picks: dict[Option, int] = {option: pick for pick, option in enumerate(self.options)}
        return picks | {None: INACTIVE} if self.has_blank else picks

    def _close_number(self, value: Any) -> int | None:
        if type(self.options[0]) is float and (numbers := self.numbers) is not None:
            with suppress(TypeError, ValueError, OverflowError):
                nearest = int(np.abs(numbers - float(value)).argmin())
                if isclose(numbers[nearest], float(value), rel_tol=_TOLERANCE):
                    return nearest
        return None

    def _condition(self, earlier: Sequence["Axis"]) -> tuple[tuple[int, frozenset[int]], ...]:
        """Return the first earlier choice that decides whether this one is blank, as in `Gene`."""
        if not self.has_blank:
            return ()
        is_filled = self.codes < self.count
        for at, parent in enumerate(earlier):
            enabling = np.unique(parent.codes[is_filled])
            if parent.is_continuous or not len(enabling) or enabling[-1] >= parent.parts:
                continue
            if np.array_equal(np.isin(parent.codes, enabling), is_filled):
                return ((at, frozenset(enabling.tolist())),)
        return ()


def no_row_has(name: str, value: Any, options: Sequence[Option]) -> InputError:
    """Return the error for a value that a column lacks."""
    shown = ", ".join(map(str, options[:_OPTIONS_SHOWN]))
    more = " and more" if len(options) > _OPTIONS_SHOWN else ""
    return InputError(f"no row has {name} {excerpt(value)}; there are {shown}{more}")


def is_blank(value: Any) -> bool:
    """Say whether a value is None, empty text, NaN or pandas's NA."""
    return value is None or str(value) in ("", "nan", "<NA>")


def find_option(pick_of: dict[Option, int], value: Any) -> int | None:
    """Return the pick of the option that equals `value`, or that it spells, or else None."""
    with suppress(TypeError, KeyError):
        return pick_of[value]
    text = unicodedata.normalize("NFC", str(value).strip())
    readings: list[Option] = [text]
    if is_blank(value):
        readings.append(None)
    if text.lower() in ("true", "false"):
        readings.append(text.lower() == "true")
    with suppress(ValueError):
        number = float(text)
        readings += [number, f"{number:g}"]  # A column that also has words holds numbers as text.
    return next((pick_of[reading] for reading in readings if reading in pick_of), None)
