"""The tables of `--data`, which have a cell's text and its accuracies in each row."""

import hashlib
from math import nan
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simnas.benchmarks.base import SCORE_COLUMNS, SECONDS, TEST, VALID, Source
from simnas.benchmarks.columnar.roles import Roles
from simnas.benchmarks.columnar.unfinished import BY_EDITING, refuse_unfinished_runs
from simnas.benchmarks.conversion import file_digest
from simnas.benchmarks.table import tabulate
from simnas.spaces.base import InfeasibleError, Space
from simnas.support.arrays import Flags, Floats, Ints
from simnas.support.disk_cache import Arrays
from simnas.support.errors import InputError
from simnas.tables import vocabulary
from simnas.tables.fields import Field, read_fields, require_numbers
from simnas.tables.header import Wanted
from simnas.tables.reading import reading
from simnas.tables.sheet import Column, Sheet, name_lines

# This is part of a cached table's identity. Raise it when some file would be read differently.
READER_VERSION = 4

_COLUMNS_OF_SCORES = {"valid": VALID, "test": TEST, "seconds": SECONDS}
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
    with reading(path, wanted) as sheet:
        cells = sheet.columns.pop("architecture")
        keys, feasible = _keys(cells, space)
        remarks = list(sheet.remarks)
        if not feasible.all():
            skipped = name_lines(cells.lines[~feasible].tolist())
            remarks.append(f"skipped as not feasible: {skipped}")
            keys, sheet = keys[feasible], sheet.select(feasible)
        return _Reading(Rows(keys, _scores(sheet, len(keys))), remarks, bool(feasible.all()))


def _roles(names: list[str]) -> dict[str, int]:
    """Return the position of each role's column, or nothing if these names are no header."""
    candidates: dict[str, list[int]] = {}
    for at, name in enumerate(names):
        if role := vocabulary.role_of(name):
            candidates.setdefault(role, []).append(at)
    if "architecture" not in candidates or candidates.keys().isdisjoint(_ACCURACIES):
        return {}
    positions = {}
    for role, found in candidates.items():
        positions[role], *others = [at for at in found if names[at].lower() == role] or found
        if others:
            raise InputError(
                f"two columns, {names[positions[role]]!r} and {names[others[0]]!r}, could be "
                f"{role}; give the name {role} to the right one alone"
            )
    return positions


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


def _scores(sheet: Sheet, count: int) -> Floats:
    """Return the scores of the sheet's `count` rows, each of which must be a final result."""
    fields = read_fields(sheet, below_thousand=_ACCURACIES)
    metrics = [role for role in _COLUMNS_OF_SCORES if role in fields]
    metrics = [role for role in metrics if not fields[role].blanks.all()]
    if set(metrics).isdisjoint(_ACCURACIES):
        raise InputError("it has no accuracies; fill the column valid or test")
    counters = ["epoch"] if "epoch" in fields and len(fields["epoch"].values) > 1 else []
    for role in metrics + counters:
        require_numbers(sheet, fields[role])
    states = ["state"] if "state" in fields else []
    roles = Roles(
        metrics[0], choices=[], repeats=[], step=None, metrics=metrics, unused=[], states=states
    )
    refuse_unfinished_runs(fields, roles, BY_EDITING)

    scores = np.full((count, SCORE_COLUMNS), nan)
    for role in metrics:
        field = fields[role]
        mend = "; give every row a number, or remove the row or the column"
        field.column.refuse_any(~np.isfinite(field.numbers), mend)
        convert = _fractions if role in _ACCURACIES else _seconds
        scores[:, _COLUMNS_OF_SCORES[role]] = convert(field)
    return scores


def _seconds(field: Field) -> Floats:
    if _has_percent_signs(field):
        raise InputError(f"{field.name} has percent signs; write training times in seconds")
    field.column.refuse_any(field.numbers <= 0, "; a training time must be above 0")
    return field.numbers


def _fractions(field: Field) -> Floats:
    """Return accuracies as fractions. Refuse a column that may be in two units."""
    values, refuse_any = field.numbers, field.column.refuse_any
    refuse_any((values < 0) | (values > 100), "; an accuracy lies from 0 to 1, or 0 to 100")
    if _has_percent_signs(field):
        return (values / 100).round(_DECIMALS)
    above_one = values > 1
    if above_one.mean() < _SHARE_ABOVE_ONE_IN_PERCENT:
        refuse_any(above_one, ", but other rows look like fractions; use one unit throughout")
        return values.round(_DECIMALS)
    refuse_any(
        (values > 0) & (values < 1),
        ", which may be a fraction among percentages; put a percent sign on every value of the "
        "column, or write all as fractions",
    )
    return (values / 100).round(_DECIMALS)


def _has_percent_signs(field: Field) -> bool:
    """One text tells, since a column that has them on only some values was refused."""
    return "%" in field.column.texts[0]
