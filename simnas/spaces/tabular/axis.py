"""One choice of a table: its options, their order, and when it is inactive."""

import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from math import isclose
from typing import Any

import numpy as np

from simnas.spaces.base import NO_FEATURE, Gene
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


class Axis:
    """A choice. Its gene has a *part* of [0, 1] for each option, in their order.

    Numbers are spaced by rank, so it does not matter whether they were drawn on a log scale. A
    blank comes last. It has a part too, unless an earlier choice decides when this one is blank.
    """

    def __init__(
        self, name: str, options: Sequence[Option], picks: Ints, earlier: Sequence["Axis"]
    ) -> None:
        """`picks` holds the position of each cell's option."""
        self.name, self.options, self.picks = name, options, picks
        self.blank = len(options) - 1 if options[-1] is None else None
        self.is_numeric = type(options[0]) in (int, float)
        self.when = self._condition(earlier)
        self.parts = len(options) - len(self.when)
        self.is_continuous = self.is_numeric and self.parts > _MOST_DISCRETE
        widths = np.bincount(picks)[: self.parts] if self.is_continuous else np.ones(self.parts)
        self.edges: Floats = np.append(0, np.cumsum(widths) / widths.sum())
        middles = (self.edges[:-1] + self.edges[1:]) / 2
        self.positions: Floats = np.append(middles, 0.5) if self.when else middles
        """Where each option lies in [0, 1]."""

    @property
    def gene(self) -> Gene:
        parts = None if self.is_continuous else self.parts
        return Gene(self.name, parts, self.is_numeric, self.when)

    @property
    def active(self) -> Flags:
        """Whether this choice's gene matters, for each cell."""
        return self.picks < self.parts

    @property
    def is_ordered(self) -> bool:
        """Whether the options are numbers, and enough of them for one to lie between others."""
        return self.is_numeric and len(self.options[: self.blank]) > 2

    @property
    def heights(self) -> Floats:
        """Where each option of an ordered choice lies, from 0 to 1. A blank has NaN."""
        positions = self.positions[: len(self.options[: self.blank])]
        heights = (positions - positions[0]) / (positions[-1] - positions[0])
        return heights if self.blank is None else np.append(heights, np.nan)

    def features(self) -> Ints:
        """Return a row of bits for each option. The nearer two numbers are, the more they share."""
        count = len(self.options)
        bits = np.full((count, _THRESHOLDS + 1), NO_FEATURE)
        numbers = count if self.blank is None else self.blank
        if not self.is_ordered:
            own = np.arange(count * _FEATURES_OF_A_NAME)
            bits[:, :_FEATURES_OF_A_NAME] = own.reshape(count, _FEATURES_OF_A_NAME)
            return bits
        heights = self.heights[:numbers]
        thresholds = np.arange(_THRESHOLDS)
        is_above = heights[:, None] > (thresholds + 0.5) / _THRESHOLDS
        bits[:numbers, :_THRESHOLDS] = 2 * thresholds + is_above
        bins = min(numbers, _BINS)
        bits[:numbers, _THRESHOLDS] = 2 * _THRESHOLDS + np.rint(heights * (bins - 1))
        bits[numbers:, :_FEATURES_OF_A_NAME] = bits.max() + 1 + np.arange(_FEATURES_OF_A_NAME)
        return bits

    def feature_names(self, pick: int) -> list[str]:
        """Return an option's features in words: its side of each threshold, and its bin."""
        if pick == self.blank:
            return [f"{self.name} is inactive"]
        if not self.is_ordered:
            return [f"{self.name} = {self.options[pick]}"]
        bits = self.features()
        names = []
        for shares_bit in (bits == bits[pick]).T:
            low, high = (self.options[at] for at in np.flatnonzero(shares_bit)[[0, -1]])
            names.append(span_name(self.name, low, high))
        return list(dict.fromkeys(names))

    def pick(self, value: Any) -> int:
        """Return the position of the option that is given as itself or as its text."""
        found = find_option(self._pick_of, value)
        if found is None:
            found = self._close_number(value)
        if found is not None:
            return found
        if is_blank(value):
            raise InputError(f"it lacks {self.name}, which every row has")
        raise no_row_has(self.name, value, self.options[: self.blank])

    @cached_property
    def _pick_of(self) -> dict[Option, int]:
        return {option: pick for pick, option in enumerate(self.options)}

    def _close_number(self, value: Any) -> int | None:
        if type(self.options[0]) is float:
            with suppress(TypeError, ValueError, OverflowError):
                numbers = np.array(self.options[: self.blank], np.float64)
                nearest = int(np.abs(numbers - float(value)).argmin())
                if isclose(numbers[nearest], float(value), rel_tol=_TOLERANCE):
                    return nearest
        return None

    def _condition(self, earlier: Sequence["Axis"]) -> tuple[tuple[int, frozenset[int]], ...]:
        """Return the first earlier choice that decides whether this one is blank, as in `Gene`."""
        if self.blank is None:
            return ()
        is_filled = self.picks != self.blank
        for at, parent in enumerate(earlier):
            enabling = np.unique(parent.picks[is_filled])
            if parent.is_continuous or not len(enabling) or enabling[-1] >= parent.parts:
                continue
            if np.array_equal(np.isin(parent.picks, enabling), is_filled):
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
