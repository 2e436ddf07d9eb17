"""Finds the header of a delimited file among its title and comment lines."""

import csv
import re
from collections.abc import Callable, Sequence
from statistics import median_low
from typing import NamedTuple

from simnas.support.errors import InputError

TITLE_LINES = 100
_SEPARATORS = "\t;,|"  # Of two that fit a file equally well, the earlier is less likely chance.
_LONGEST_LINE = 100_000
_AROUND_NAMES = "\ufeff\"'#\xa0 \t"
_NUMBER = re.compile(r"\s*[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?\s*%?\s*", re.IGNORECASE)
COMMENT = re.compile(r"#+\s")  # Without the space, "#1" or "#N/A" may be a row's first field.


class Wanted(NamedTuple):
    """What a header looks like, and which of its columns to read."""

    pick: Callable[[list[str]], dict[str, int]]
    """Takes a line's names. Returns each wanted column's position, or nothing for no header."""
    description: str
    """Completes the advice "Save it as CSV with ..."."""


class Header(NamedTuple):
    """The line that names a file's columns."""

    line: int
    separator: str
    names: list[str]
    positions: dict[str, int]
    """The columns to read."""
    wanted: Wanted

    @property
    def needed(self) -> int:
        """The number of fields that a row must have to reach every column that is read."""
        return max(self.positions.values()) + 1

    def fits(self, fields: list[str]) -> bool:
        """Say whether these fields look like a row: there are enough, and one is a number."""
        fits_width = self.needed <= len(fields) and _filled_width(fields) <= len(self.names)
        return fits_width and any(map(is_number, fields))

    def is_repeated_in(self, fields: list[str]) -> bool:
        """Say whether this is the header again, as in joined files. Refuse one that differs."""
        names = _names(fields)
        own = {at: self.names[at].lower() for at in self.positions.values() if self.names[at]}
        shared = {name.lower() for name in names}.intersection(own.values())
        if 2 * len(shared) < len(own):
            return False
        same_columns = list(self.wanted.pick(names).values()) == list(self.positions.values())
        if not same_columns or any(names[at].lower() != name for at, name in own.items()):
            raise InputError(
                f"this header differs from the one on line {self.line}; "
                "give joined files the same columns in the same order"
            )
        return True

    def is_commented_in(self, fields: list[str]) -> bool:
        """Do the same for a line that starts with "#", which may be prose like "# columns: a"."""
        names = _names(fields)
        return ":" not in names[0] and bool(self.wanted.pick(names)) and self.is_repeated_in(fields)


def is_number(field: str) -> bool:
    return _NUMBER.fullmatch(field) is not None


def split_line(line: str, separator: str) -> list[str]:
    """Return the fields of one line on its own, so that no quote in it reaches the next."""
    reader = csv.reader([line[:_LONGEST_LINE]], delimiter=separator, skipinitialspace=True)
    return [field.rstrip("\r\n") for field in next(reader, [])]


def find_header(lines: Sequence[str], wanted: Wanted | None) -> Header:
    """Return the header among a file's first lines. Without `wanted`, all its columns are read.

    A line that starts with "#" is the header only if no other stands above the first row.
    """
    separators = _SEPARATORS
    if wanted is None:
        separators, wanted = _any_header(lines)
    commented = None
    for number, line in enumerate(lines, 1):
        is_row = commented and commented.fits(split_line(line, commented.separator))
        if is_row and not COMMENT.match(line):
            break
        for separator in separators:
            names = _names(split_line(line, separator))
            if positions := wanted.pick(names):
                header = Header(number, separator, names, positions, wanted)
                if not line.startswith("#"):
                    return header
                commented = commented or header
    if commented is None:
        raise InputError(
            f"none of its first {TITLE_LINES} lines is a header. "
            f"Save it as CSV with {wanted.description}"
        )
    return commented


def _any_header(lines: Sequence[str]) -> tuple[str, Wanted]:
    """Return the separator that splits the most lines alike, and a test of any header.

    Such a header is at least as wide as the usual line, and most of its fields are names.
    """
    lines = [line for line in lines if not COMMENT.match(line)]

    def widths(separator: str) -> list[int]:
        filled = (_filled_width(split_line(line, separator)) for line in lines)
        return [width for width in filled if width > 1]

    def lines_alike(separator: str) -> int:
        found = widths(separator)
        return max(map(found.count, found), default=0)

    separator = max(_SEPARATORS, key=lines_alike)
    usual_width = median_low(widths(separator) or [2])

    def pick(names: list[str]) -> dict[str, int]:
        names = names[: _filled_width(names)]
        words = [name for name in names if name]
        if len(names) < usual_width or 2 * len(words) <= len(names) or any(map(is_number, words)):
            return {}
        positions: dict[str, int] = {}
        for at, name in enumerate(names):
            if name in positions:
                raise InputError(f"two columns are named {name!r}; rename one")
            positions[name or f"unnamed column {at + 1}"] = at
        return positions

    return separator, Wanted(pick, "a first line that gives each column a name, not a number")


def _names(fields: list[str]) -> list[str]:
    return [field.strip(_AROUND_NAMES) for field in fields]


def _filled_width(fields: list[str]) -> int:
    """Return the number of fields up to the last one that is not blank."""
    return max((at for at, field in enumerate(fields, 1) if field.strip()), default=0)
