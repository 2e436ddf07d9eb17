"""Reads a CSV table that has a cell and its scores in each row."""

import hashlib
import re
from math import nan
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simnas.benchmarks.base import SCORE_COLUMNS, SECONDS, TEST, VALID, Source
from simnas.benchmarks.conversion import file_digest
from simnas.benchmarks.formats.delimited import read_sheet
from simnas.benchmarks.formats.header import Wanted
from simnas.benchmarks.formats.numerals import Numbers, read_numbers
from simnas.benchmarks.formats.sheet import Column, Sheet, name_lines
from simnas.benchmarks.formats.states import STATE_NAME, refuse_unfinished
from simnas.benchmarks.table import tabulate
from simnas.spaces.base import InfeasibleError, Space
from simnas.support.arrays import Flags, Floats, Ints
from simnas.support.disk_cache import Arrays
from simnas.support.errors import InputError

# This is part of a cached table's identity. Raise it when some file would be read differently.
READER_VERSION = 3

# These are the names that a column of each role may have, in lower case and with only the letters
# and digits. A bare "accuracy" or "time" is left out, as it does not say what was measured.
_USUAL_NAMES = {
    "architecture": re.compile(r"arch(itecture)?(str|string)?|genotype|cell"),
    "valid": re.compile(r"(final)?val(id|idation)?(acc|accuracy)|val|valid|validation"),
    "test": re.compile(r"(final)?test(acc|accuracy)|test"),
    "seconds": re.compile(r"(final)?train(ing)?(time|times|timeseconds|seconds)|seconds|secs"),
    "state": STATE_NAME,
    "epoch": re.compile(r"epochs?|trainingiteration"),
}
_PLACES = {"valid": VALID, "test": TEST, "seconds": SECONDS}
_ACCURACIES = ("valid", "test")
# In percent, only the few networks that learn nothing among 100 or more classes stay under 1.
_SHARE_ABOVE_ONE_IN_PERCENT = 0.9
_DECIMALS = 12  # Rounding to these makes 94.32% exactly 0.9432.


class Rows(NamedTuple):
    """A table's rows in the file's order. Accuracies are fractions; an absent column is NaN."""

    keys: Ints
    scores: Floats


class _Reading(NamedTuple):
    rows: Rows
    remarks: list[str]
    """Clauses for the user about what was skipped."""
    has_every_row: bool


def convert_csv(path: Path, space: Space) -> tuple[Source, Arrays]:
    """Return the source and the arrays of a `Table`. The source warns of what was skipped."""
    (keys, scores), remarks, has_every_row = _read(path, space)
    has_valid, has_test, has_seconds = (~np.isnan(scores[0])).tolist()
    label = f"{space.title} table {path.name}"
    if not has_valid:
        scores[:, VALID] = scores[:, TEST]
        label += " (searched on test accuracy: it has no validation accuracy)"
    digest = file_digest(path)
    if not has_every_row:
        digest = hashlib.sha256(digest.encode() + keys.tobytes()).hexdigest()
    warning = f"in {path.name}, {'; '.join(remarks)}" if remarks else ""
    source = Source(label, digest, False, has_valid, has_test, has_seconds, warning)
    return source, tabulate(keys, scores)


def read_rows(path: Path, space: Space) -> Rows:
    """Return the key and the scores of each row that is a cell of the space."""
    return _read(path, space).rows


def _read(path: Path, space: Space) -> _Reading:
    wanted = Wanted(_roles, "the columns architecture and valid, and optionally test and seconds")
    try:
        sheet = read_sheet(path, wanted)
        remarks = list(sheet.remarks)
        cells = sheet.columns["architecture"]
        keys, feasible = _keys(cells, space)
        if not feasible.all():
            remarks.append(
                f"skipped as not feasible: {name_lines(cells.lines[~feasible].tolist())}"
            )
            keys, sheet = keys[feasible], sheet.select(feasible)

        _refuse_unfinished_runs(sheet)
        scores = np.full((len(keys), SCORE_COLUMNS), nan)
        roles = [role for role in _PLACES if role in sheet.columns]
        for role, numbers in read_numbers(sheet, roles, below_thousand=_ACCURACIES).items():
            column = sheet.columns[role]
            if np.isnan(numbers.values).all():
                continue
            _refuse_any(
                column,
                ~np.isfinite(numbers.values),
                "; give every row a number, or remove the row or the column",
            )
            if role in _ACCURACIES:
                scores[:, _PLACES[role]] = _fractions(column, numbers)
            else:
                scores[:, SECONDS] = _seconds(column, numbers)
        if np.isnan(scores[0, [VALID, TEST]]).all():
            raise InputError("it has no accuracies; fill the column valid or test")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return _Reading(Rows(keys, scores), remarks, bool(feasible.all()))


def _roles(names: list[str]) -> dict[str, int]:
    """Return the position of each role's column, or nothing if these names are no header."""
    plain = [re.sub(r"[\W_]", "", name.lower()) for name in names]
    candidates = {}
    for role, usual in _USUAL_NAMES.items():
        exact = [at for at, name in enumerate(names) if name.lower() == role]
        if found := exact or [at for at, name in enumerate(plain) if usual.fullmatch(name)]:
            candidates[role] = found
    if "architecture" not in candidates or candidates.keys().isdisjoint(_ACCURACIES):
        return {}
    for role, (first, *others) in candidates.items():
        if others:
            raise InputError(
                f"two columns, {names[first]!r} and {names[others[0]]!r}, could be {role}; "
                f"give the name {role} to the right one alone"
            )
    return {role: found[0] for role, found in candidates.items()}


def _keys(cells: Column, space: Space) -> tuple[Ints, Flags]:
    """Return each row's key, and whether the space's `feasible` allows its cell."""
    keys, feasible = np.zeros(len(cells.texts), np.int64), np.ones(len(cells.texts), bool)
    for code, text in enumerate(cells.texts):
        try:
            keys[code] = space.key(space.parse(text))
        except InfeasibleError:
            feasible[code] = False
        except InputError as error:
            raise InputError(f"line {cells.first_line(code)}: {error}") from None
    if not feasible.any():
        raise InputError("none of its rows is feasible; check the space's `feasible`")
    return keys[cells.codes], feasible[cells.codes]


def _refuse_unfinished_runs(sheet: Sheet) -> None:
    """Refuse rows that are no final results, which would count as repeats."""
    if state := sheet.columns.get("state"):
        every_row = np.ones(len(state.codes), bool)
        refuse_unfinished(state, every_row, f"keep only the rows whose {state.name} is {{}}".format)
    if epoch := sheet.columns.get("epoch"):
        _refuse_any(
            epoch,
            epoch.codes != epoch.codes[0],
            f", unlike on line {epoch.lines[0]}; keep only the rows of the last epoch, or remove "
            "the column if every row is a final result",
        )


def _seconds(column: Column, numbers: Numbers) -> Floats:
    if numbers.has_percent_signs:
        raise InputError(f"{column.name} has percent signs; write training times in seconds")
    _refuse_any(column, numbers.values <= 0, "; a training time must be above 0")
    return numbers.values


def _fractions(column: Column, numbers: Numbers) -> Floats:
    """Return accuracies as fractions. Refuse a column that may be in two units."""
    values = numbers.values
    _refuse_any(
        column, (values < 0) | (values > 100), "; an accuracy lies from 0 to 1, or 0 to 100"
    )
    if numbers.has_percent_signs:
        return (values / 100).round(_DECIMALS)
    above_one = values > 1
    if above_one.mean() < _SHARE_ABOVE_ONE_IN_PERCENT:
        _refuse_any(
            column, above_one, ", but other rows look like fractions; use one unit throughout"
        )
        return values.round(_DECIMALS)
    _refuse_any(
        column,
        (values > 0) & (values < 1),
        ", which may be a fraction among percentages; put a percent sign on every value of the "
        "column, or write all as fractions",
    )
    return (values / 100).round(_DECIMALS)


def _refuse_any(column: Column, wrong: Flags, problem: str) -> None:
    if wrong.any():
        row = wrong.argmax()
        shown = column.texts[column.codes[row]].strip() or "empty"
        raise InputError(f"line {column.lines[row]}: {column.name} is {shown}{problem}")
