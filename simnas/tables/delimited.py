"""Reads a delimited file, as people and spreadsheets save it, into columns of text.

A line is skipped only if it is clearly no row. Where that is in doubt, the file is refused.
"""

import csv
import gzip
import re
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count, islice
from operator import methodcaller
from pathlib import Path

import numpy as np

from simnas.support.decoding import decode_text
from simnas.support.errors import InputError
from simnas.tables.header import (
    COMMENT,
    TITLE_LINES,
    Header,
    Wanted,
    find_header,
    is_number,
    split_line,
)
from simnas.tables.numerals import SPREADSHEET_ERROR
from simnas.tables.sheet import Column, Sheet, name_lines

MAX_ROWS = 10_000_000
_MAX_BYTES = 8 << 30
_BLOCK_BYTES = 1 << 22
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_GZIP_MAGIC = b"\x1f\x8b"
_BEFORE_A_LINE = "\ufeff "  # Each of several joined files may start with a byte-order mark.
_BLANKS = "\x1a\xa0 \t\r\n"  # The first is the mark with which DOS ends a file.
_LINES_AT_ONCE = 256  # So few stay in the processor's cache while they are turned into columns.


def read_sheet(path: Path, wanted: Wanted | None = None) -> Sheet:
    """Return the wanted columns of a plain or gzipped file, or else all of its columns.

    An error names the line but not the file, so that the caller can name it once for all layers.
    """
    # `str.splitlines` would also split at a form feed, and `StringIO` takes four bytes a character.
    text = map(re.Match.group, _LINE.finditer(decode_text(_content(path))))
    top = [line.lstrip(_BEFORE_A_LINE) for line in islice(text, TITLE_LINES)]
    header = find_header(top, wanted)
    body = _Body(header, has_known_columns=wanted is not None)
    body.skip_titles(top[: header.line - 1])
    columns = _columns(body, chain(top[header.line :], text))
    remarks = []
    if body.skipped_lines:
        remarks.append(f"skipped as a comment or title: {name_lines(body.skipped_lines)}")
    return Sheet(columns, header.separator, remarks)


def _content(path: Path) -> bytes:
    """Return the bytes of a plain or gzipped file, unless it is too long for a table."""
    with path.open("rb") as file:
        is_gzipped = file.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
    blocks, lines, size = [], 0, 0
    try:
        with gzip.open(path) if is_gzipped else path.open("rb") as stream:
            while block := stream.read(_BLOCK_BYTES):
                blocks.append(block)
                lines += block.count(b"\n") or block.count(b"\r")
                size += len(block)
                if lines > MAX_ROWS + TITLE_LINES or size > _MAX_BYTES:
                    raise InputError(
                        f"a table may have {MAX_ROWS:,} rows and {_MAX_BYTES >> 30} GiB, "
                        "and this one has more; average its repeats"
                    )
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"it is truncated or corrupt ({error}); copy it again") from None
    return b"".join(blocks)


def _columns(body: "_Body", text: Iterator[str]) -> dict[str, Column]:
    """Read all rows, and number the distinct texts of each column as they appear."""
    names, positions = body.header.names, body.header.positions
    code_of: dict[str, dict[str, int]] = {name: defaultdict(count().__next__) for name in positions}
    codes = {name: array("q") for name in positions}
    for fields in body.blocks(text):
        for name, at in positions.items():
            texts = fields[at :: len(names)]
            codes[name].fromlist(list(map(code_of[name].__getitem__, texts)))
    if not body.row_lines:
        raise InputError("it has a header but no rows; add a row for each training")
    lines = np.asarray(body.row_lines)
    return {
        name: _stripped(
            Column(names[at] or name, list(code_of[name]), np.asarray(codes[name]), lines)
        )
        for name, at in positions.items()
    }


def _stripped(column: Column) -> Column:
    """Return the column without spaces around its texts, which may make two of them one."""
    texts = list(map(str.strip, column.texts))
    if texts == column.texts:
        return column
    code_of = {text: code for code, text in enumerate(dict.fromkeys(texts))}
    new_codes = np.array([code_of[text] for text in texts], np.int64)
    return column._replace(texts=list(code_of), codes=new_codes[column.codes])


class _Body:
    """Tells a file's rows from its other lines, and remembers the lines of both."""

    def __init__(self, header: Header, has_known_columns: bool) -> None:
        self.header = header
        self.row_lines = array("q")
        self.skipped_lines: list[int] = []  # These look like rows, so the user is told of them.
        # No value of a column that the caller asked for by name starts with "#".
        self._hash_is_comment = has_known_columns and 0 in header.positions.values()
        self._hash_lines: list[int] = []  # These rows start like "#1".
        self._error_rows = 0  # These rows start like "#N/A".
        self._has_short_rows = False
        self._deletions = dict.fromkeys(map(ord, set(f"{_BLANKS}'") - {header.separator}))
        self._bare_names = set(self._bare_fields(header.separator.join(header.names))) - {""}
        self._lines_read = header.line
        self._line = header.line  # The record that is being read starts on this line,
        self._record: list[str] = []  # and these are its lines so far.

    def skip_titles(self, titles: list[str]) -> None:
        """Pass over the lines above the header, unless one holds a measurement like a row."""
        for number, line in enumerate(titles, 1):
            fields = split_line(line, self.header.separator)
            if line.startswith("#") or not self.header.fits(fields):
                continue
            if any(is_number(field) and not field.strip().isdigit() for field in fields):
                raise InputError(
                    f"line {number} looks like a row, but the header is on line "
                    f"{self.header.line}; move the header up, or start a title with '# '"
                )
            self.skipped_lines.append(number)

    def blocks(self, text: Iterator[str]) -> Iterator[list[str]]:
        """Yield the fields of many rows at a time, in one list with the header's width for each."""
        while block := list(islice(text, _LINES_AT_ONCE)):
            yield self._split_if_plain(block) or self._read_carefully(block, text)
        if 0 < len(self._hash_lines) < len(self.row_lines) - self._error_rows:
            raise InputError(
                f"line {self._hash_lines[0]} starts with '#' and may be a row or a comment. "
                "Put a space after the '#' of a comment, or quotes around a row's first field"
            )

    def _split_if_plain(self, block: list[str]) -> list[str] | None:
        """Return the fields of a block in which each line is surely a whole row, or else None.

        Most blocks are like that, and splitting one as a whole is several times quicker.
        """
        separator, names = self.header.separator, self.header.names
        joined = separator.join(block)
        if not joined.isascii() or '"' in joined or "#" in joined:
            return None
        if not self._bare_names.isdisjoint(self._bare_fields(joined)):
            return None  # The header may stand here again.
        has_full_rows = set(map(methodcaller("count", separator), block)) == {len(names) - 1}
        if not has_full_rows or not all(map(methodcaller("strip", _BLANKS + separator), block)):
            return None
        first = self._lines_read + 1
        self._lines_read += len(block)
        self.row_lines.extend(range(first, first + len(block)))
        return joined.split(separator)

    def _bare_fields(self, text: str) -> list[str]:
        """Split a text into fields, in lower case and without blanks or apostrophes."""
        return text.lower().translate(self._deletions).split(self.header.separator)

    def _read_carefully(self, block: list[str], rest: Iterator[str]) -> list[str]:
        """Return the fields of the rows that start in a block, judging each record on its own."""
        separator, width, record = self.header.separator, len(self.header.names), self._record
        # Nearly every row has a field that starts with a digit, which an empty row has not.
        find_digit = re.compile(re.escape(separator) + r'[ "-]*\d').search
        names = {name for name in self.header.names if name}
        lines = self._without_comments(chain(block, self._end_of_record(rest)))
        all_fields = []
        try:
            for fields in csv.reader(lines, delimiter=separator, skipinitialspace=True):
                is_usual = len(fields) == width and len(record) == 1 and find_digit(record[0])
                if (is_usual and names.isdisjoint(fields)) or self._is_row(fields):
                    self.row_lines.append(self._line)
                    all_fields += fields[:width] + [""] * (width - len(fields))
                record.clear()
        except csv.Error as error:
            raise InputError(f"line {self._line}: {error}; check its quotes") from None
        except InputError as error:
            raise InputError(f"line {self._line}: {error}") from None
        return all_fields

    def _end_of_record(self, rest: Iterator[str]) -> Iterator[str]:
        """Yield further lines for as long as a quote is open."""
        while self._record:
            line = next(rest, None)
            if line is None:
                raise InputError("a quote opens here and never closes; close it or remove it")
            yield line

    def _without_comments(self, lines: Iterator[str]) -> Iterator[str]:
        """Yield the lines that are no comments, so that a quote in a comment opens nothing."""
        for line in lines:
            self._lines_read += 1
            if not self._record:
                self._line = self._lines_read
                line = line.lstrip(_BEFORE_A_LINE)
                if line.startswith("#") and self._is_comment(line):
                    continue
            self._record.append(line)
            yield line

    def _is_comment(self, line: str) -> bool:
        """Say whether a line that starts with "#" is a comment."""
        fields = split_line(line, self.header.separator)
        if len(fields) > 1 and SPREADSHEET_ERROR.fullmatch(fields[0].strip()):
            self._error_rows += 1
            return False
        if self.header.is_commented_in(fields):
            return True
        has_label = fields[0][1:].isdigit() and len(fields) > 1  # A row like "#2" may be faulty.
        if not (has_label or self.header.fits(fields)):
            return True
        if self._hash_is_comment or COMMENT.match(line):
            self.skipped_lines.append(self._line)
            return True
        self._hash_lines.append(self._line)
        return False

    def _is_row(self, fields: list[str]) -> bool:
        """Say whether an unusual record is a row, and refuse it if it is a damaged one."""
        header, width = self.header, len(self.header.names)
        if len(self._record) > 1 and sum(map(self._is_row_alone, self._record)) > 1:
            raise InputError(
                "a quote opens here and takes in the rows below; close it or remove it"
            )
        if not "".join(fields).strip(_BLANKS) or header.is_repeated_in(fields):
            return False
        if COMMENT.match(fields[0]) and not any(fields[1:]):
            return False  # A spreadsheet puts quotes around a comment that has a separator in it.
        is_short = len(fields) < width
        # Some programs leave off empty last fields. If only an unfinished line does, it was cut.
        is_finished = self._record[-1].endswith(("\r", "\n"))
        is_cut = any(header.names[len(fields) :]) and not (self._has_short_rows or is_finished)
        if len(fields) < header.needed or is_cut or "".join(fields[width:]).strip():
            raise InputError(
                f"it has {len(fields)} fields and the header has {width}. If the file is not cut "
                f"short, put quotes around fields that contain {header.separator!r}"
            )
        self._has_short_rows |= is_short
        return True

    def _is_row_alone(self, line: str) -> bool:
        """Say whether a line would be a row on its own, with its quotes or without them."""
        separator = self.header.separator
        readings = (line, line.replace('"', ""), line.replace('"', "", 1))
        return any(self.header.fits(split_line(reading, separator)) for reading in readings)
