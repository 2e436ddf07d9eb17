"""Reads a CSV table of scores, as people and spreadsheets save it."""

import csv
import gzip
import re
import zlib
from array import array
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from math import isfinite, nan
from pathlib import Path
from typing import IO, Any, NamedTuple

import charset_normalizer
import numpy as np

from simnas.benchmarks.base import SECONDS, TEST, VALID, Source
from simnas.benchmarks.conversion import file_digest
from simnas.benchmarks.table import tabulate
from simnas.spaces.base import Space
from simnas.support.arrays import Floats, Ints
from simnas.support.disk_cache import Arrays
from simnas.support.errors import InputError, excerpt

MAX_ROWS = 10_000_000
_MAX_BYTES = 8 << 30
_TITLE_LINES = 100
_SEPARATORS = ",;\t|"
_SCORE_COLUMNS = ("valid", "test", "seconds")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}


class Rows(NamedTuple):
    """A table's rows in the file's order. Accuracies are fractions; an absent column is NaN."""

    keys: Ints
    scores: Floats


def convert_csv(path: Path, space: Space) -> tuple[Source, Arrays]:
    keys, scores = read_rows(path, space)
    has_valid, has_test, has_seconds = (~np.isnan(scores[0])).tolist()
    label = f"{space.title} table {path.name}"
    if not has_valid:
        scores[:, VALID] = scores[:, TEST]
        label += " (searched on test accuracy: it has no validation accuracy)"
    source = Source(label, file_digest(path), False, has_valid, has_test, has_seconds)
    return source, tabulate(keys, scores)


def read_rows(path: Path, space: Space) -> Rows:
    try:
        _refuse_if_too_long(path)
        with _open(path, "rb") as binary:
            guess = charset_normalizer.from_bytes(
                binary.read(1 << 16), cp_isolation=["utf_8", "utf_16", "utf_16_le", "cp1252"]
            ).best()
        encoding = guess.encoding if guess else "utf_8"
        with _open(path, "rt", encoding=encoding, errors="replace", newline="") as text:
            return _parse(text, space)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is truncated or corrupt ({error}); copy it again") from None
    except csv.Error as error:
        raise InputError(f"{path} is not readable as CSV ({error}); check its quotes") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _open(path: Path, mode: str, **options: Any) -> IO[Any]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, mode, **options)


def _refuse_if_too_long(path: Path) -> None:
    lines = size = 0
    with _open(path, "rb") as file:
        for block in iter(partial(file.read, 1 << 22), b""):
            lines += block.count(b"\n") or block.count(b"\r")
            size += len(block)
            if lines > MAX_ROWS + _TITLE_LINES or size > _MAX_BYTES:
                raise InputError(
                    f"a table may have {MAX_ROWS:,} rows and {_MAX_BYTES >> 30} GiB, "
                    "and this one has more; average its repeats"
                )


def _parse(text: Iterator[str], space: Space) -> Rows:
    header_line, separator, names = _find_header(text)
    cell_column = names.index("architecture")
    columns = {name: names.index(name) for name in _SCORE_COLUMNS if name in names}
    records = _records(text, header_line, separator, names)

    # An accuracy has no thousands, so a comma in one shows how the file writes decimals.
    sample = list(islice(records, 1000))
    accuracies = [at for name, at in columns.items() if name != "seconds"]
    decimal = "," if any("," in fields[at] for _, fields in sample for at in accuracies) else "."

    keys, lines = array("q"), array("q")
    numbers = {name: array("d") for name in columns}
    for line, fields in chain(sample, records):
        try:
            keys.append(space.key(space.parse(fields[cell_column])))
            for name, at in columns.items():
                numbers[name].append(_number(fields[at], name, decimal))
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
        lines.append(line)
    if not keys:
        raise InputError("it has a header but no rows; add a row for each training")

    scores = np.full((len(keys), 3), nan)
    for name, values in numbers.items():
        scores[:, _SCORE_COLUMNS.index(name)] = _checked(name, np.array(values), np.array(lines))
    if np.isnan(scores[0, :SECONDS]).all():
        raise InputError("it has no accuracies; fill the column valid or test")
    return Rows(np.array(keys), scores)


def _find_header(text: Iterable[str]) -> tuple[int, str, list[str]]:
    """Read up to the header. Return its line number, the separator and the column names."""
    for line_number, line in enumerate(islice(text, _TITLE_LINES), 1):
        for separator in _SEPARATORS:
            fields = next(csv.reader([line[:100_000]], delimiter=separator), [])
            names = [field.strip("\ufeff\"'#\xa0 \t").lower() for field in fields]
            if "architecture" in names and ("valid" in names or "test" in names):
                for name in ("architecture", *_SCORE_COLUMNS):
                    if names.count(name) > 1:
                        raise InputError(f"two columns are named {name!r}; rename one")
                return line_number, separator, names
    raise InputError(
        f"none of its first {_TITLE_LINES} lines is a header. Save it as CSV with the columns "
        "architecture and valid, and optionally test and seconds"
    )


def _records(
    text: Iterable[str], header_line: int, separator: str, names: list[str]
) -> Iterator[tuple[int, list[str]]]:
    """The line number and the fields of each row that holds data."""
    width = len(names)
    needed = 1 + max(at for at, name in enumerate(names) if name)
    cell_column = names.index("architecture")
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    for fields in reader:
        if not "".join(fields).strip("\x1a \t") or fields[0].startswith("#"):
            continue
        line = header_line + reader.line_num
        if len(fields) < needed or any(field.strip() for field in fields[width:]):
            raise InputError(
                f"line {line} has {len(fields)} fields and the header has {width}. If the file "
                f"is not cut short, put quotes around fields that contain {separator!r}"
            )
        if fields[cell_column].strip().lower() != "architecture":  # joined files repeat the header
            yield line, fields


def _number(text: str, column: str, decimal: str) -> float:
    """NaN for a missing value."""
    try:
        if decimal == "." and isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    digits = re.sub(r"[\s'’]", "", text).lower()
    if digits in _MISSING:
        return nan
    percent = column != "seconds" and "%" in (digits[0], digits[-1])
    digits = digits.strip("%") if percent else digits
    point, thousands = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+)" if column == "seconds" else r"\d*"
    if not re.fullmatch(rf"[+-]?(?=\D?\d){whole}(?:{point}\d*)?(?:e[+-]?\d{{1,2}})?", digits):
        raise InputError(
            f"{column} is {excerpt(text)}; write a number, "
            f"with {decimal!r} as the decimal mark like the file's accuracies"
        )
    value = float(re.sub(thousands, "", digits).replace(",", "."))
    return value / 100 if percent else value


def _checked(name: str, values: Floats, lines: Ints) -> Floats:
    """A whole column, with accuracies as fractions."""

    def refuse_any(wrong: np.ndarray, problem: str) -> None:
        if wrong.any():
            at = wrong.argmax()
            shown = "empty" if np.isnan(values[at]) else f"{values[at]:g}"
            raise InputError(f"line {lines[at]}: {name} is {shown}{problem}")

    if np.isnan(values).all():
        return values
    refuse_any(np.isnan(values), "; give every row one, or remove the row or the column")
    if name == "seconds":
        refuse_any(values <= 0, "; a training time must be above 0")
        return values
    refuse_any((values < 0) | (values > 100), "; an accuracy lies from 0 to 1, or 0 to 100")
    # In percent, only the few networks that learn nothing among 100 or more classes stay under 1.
    above_one = values > 1
    if above_one.mean() >= 0.9:
        values = values / 100
    else:
        refuse_any(above_one, ", but other rows look like fractions; use one unit throughout")
    return values.round(12)  # so that 94.32% is exactly 0.9432
